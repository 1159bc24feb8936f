// Git's option tables, for the commands whose options decide what they do. Each is the union of all
// versions up to kNewestKnownGit; a test compares them with what the installed gits report.
#pragma once

#include <utility>

#include "shim/options.hpp"

namespace lanekeep::shim::syntax {

inline constexpr std::pair<unsigned, unsigned> kNewestKnownGit{2, 56};

inline constexpr Syntax kApply{
    "exclude= include= p= no-add add stat allow-binary-replacement binary numstat summary check index "
    "N,intent-to-add cached unsafe-paths apply 3,3way ours theirs union build-fake-ancestor= z C= "
    "whitespace= "
    "ignore-space-change ignore-whitespace R,reverse unidiff-zero reject allow-overlap v,verbose q,quiet "
    "inaccurate-eof recount directory= allow-empty"};

// These are picked out before the rest are parsed, so they count even as another option's value.
inline constexpr Syntax kArchive{"o,output= remote= exec=", Parsing::kFirstPass};

inline constexpr Syntax kBranch{
    "v,verbose q,quiet t,track? set-upstream u,set-upstream-to= unset-upstream color? r,remotes contains~ "
    "no-contains~ with~ without~ abbrev? a,all d,delete D m,move M omit-empty c,copy C l,list show-current "
    "create-reflog edit-description delete-merged= dry-run f,force merged~ no-merged~ forked= column? sort= "
    "points-at= i,ignore-case recurse-submodules format="};

inline constexpr Syntax kClean{"q,quiet n,dry-run f,force i,interactive d e,exclude= x X"};

inline constexpr Syntax kClone{
    "v,verbose q,quiet progress reject-shallow n,no-checkout checkout bare naked mirror l,local no-hardlinks "
    "hardlinks s,shared recurse-submodules? recursive? j,jobs= template= reference= reference-if-able= "
    "dissociate "
    "o,origin= b,branch= revision= u,upload-pack= depth= shallow-since= shallow-exclude= single-branch "
    "no-tags tags "
    "shallow-submodules separate-git-dir= ref-format= c,config= server-option= 4,ipv4 6,ipv6 filter= "
    "also-filter-submodules remote-submodules sparse bundle-uri="};

inline constexpr Syntax kConfig{
    "global system local worktree f,file= blob= get get-all get-regexp get-urlmatch replace-all add unset "
    "unset-all rename-section remove-section l,list fixed-value e,edit get-color get-colorbool t,type= bool "
    "int "
    "bool-or-int bool-or-str path expiry-date z,null name-only includes show-origin show-scope show-names "
    "default= "
    "comment=",
    Parsing::kBeforeOperands};

// Of `config set` and its like, only as much as says which file is meant.
inline constexpr Syntax kConfigLocation{
    "global system local worktree f,file= t,type= value= comment= all append", Parsing::kBeforeOperands};

inline constexpr Syntax kFastExport{
    "progress= signed-tags= signed-commits= tag-of-filtered-object= reencode= export-marks= import-marks= "
    "import-marks-if-exists= fake-missing-tagger full-tree use-done-feature no-data data refspec= anonymize "
    "anonymize-map= reference-excluded-parents show-original-ids mark-tags",
    Parsing::kFirstPass};

inline constexpr Syntax kFormatPatch{
    "n,numbered N,no-numbered s,signoff stdout cover-letter commit-list-format= numbered-files suffix= "
    "start-number= v,reroll-count= filename-max-length= rfc? cover-from-description= description-file= "
    "subject-prefix= o,output-directory= k,keep-subject no-binary binary zero-commit ignore-if-in-upstream "
    "p,no-stat add-header= to= cc= from? in-reply-to= attach? inline? thread? signature= base= "
    "signature-file= "
    "q,quiet progress interdiff= range-diff= creation-factor= force-in-body-from",
    Parsing::kFirstPass};

inline constexpr Syntax kFsck{
    "v,verbose unreachable dangling tags root cache reflogs full connectivity-only strict lost-found "
    "progress "
    "name-objects references"};

inline constexpr Syntax kGrep{
    "cached no-index index untracked exclude-standard recurse-submodules v,invert-match i,ignore-case "
    "w,word-regexp a,text I textconv r,recursive max-depth= E,extended-regexp G,basic-regexp F,fixed-strings "
    "P,perl-regexp n,line-number column h H full-name l,files-with-matches name-only L,files-without-match "
    "z,null "
    "o,only-matching c,count color? break heading C,context= B,before-context= A,after-context= threads= # "
    "p,show-function W,function-context f= e= and or not ( ) q,quiet all-match O,open-files-in-pager? "
    "ext-grep "
    "m,max-count=",
    Parsing::kBeforeOperands};

inline constexpr Syntax kHashObject{"t= w stdin stdin-paths no-filters filters literally path="};

inline constexpr Syntax kHelp{
    "a,all external-commands aliases exclude-guides m,man w,web i,info v,verbose g,guides user-interfaces "
    "developer-interfaces c,config config-for-completion config-sections-for-completion "
    "aliases-for-completion"};

inline constexpr Syntax kInit{
    "template= bare shared? q,quiet separate-git-dir= b,initial-branch= object-format= ref-format="};

inline constexpr Syntax kInterpretTrailers{
    "in-place trim-empty where= if-exists= if-missing= only-trailers only-input unfold parse no-divider "
    "divider "
    "trailer="};

inline constexpr Syntax kLsRemote{
    "q,quiet upload-pack= exec= t,tags b,branches h,heads refs get-url sort= exit-code symref "
    "o,server-option=",
    Parsing::kBeforeOperands};

inline constexpr Syntax kMergeFile{
    "p,stdout object-id diff3 zdiff3 ours theirs union diff-algorithm= marker-size= q,quiet L="};

inline constexpr Syntax kMergeTree{
    "write-tree trivial-merge messages quiet z name-only allow-unrelated-histories stdin merge-base= "
    "X,strategy-option=",
    Parsing::kBeforeOperands};

// With send-pack's, which takes its destination the same way.
inline constexpr Syntax kPush{
    "v,verbose q,quiet repo= all branches mirror d,delete tags n,dry-run porcelain f,force force-with-lease? "
    "force-if-includes recurse-submodules= thin receive-pack= exec= u,set-upstream progress prune no-verify "
    "verify "
    "follow-tags signed? atomic o,push-option= 4,ipv4 6,ipv6 remote= stateless-rpc stdin helper-status"};

inline constexpr Syntax kRemoteShow{"n"};

inline constexpr Syntax kReplace{"l,list d,delete e,edit g,graft convert-graft-file f,force raw format="};

inline constexpr Syntax kSymbolicRef{"q,quiet d,delete short recurse m="};

inline constexpr Syntax kTag{
    "l,list n? d,delete v,verify a,annotate m,message= F,file= trailer= e,edit s,sign cleanup= u,local-user= "
    "f,force create-reflog column? contains~ no-contains~ with~ without~ merged~ no-merged~ omit-empty sort= "
    "points-at~ format= color? i,ignore-case"};

}  // namespace lanekeep::shim::syntax
