// Every git command that the shim knows, by what decides whether it is a read. Lists are separated by
// spaces.
#pragma once

#include "shim/syntax.hpp"

namespace lanekeep::shim {

// No option makes these anything but reads.
inline constexpr std::string_view kAlwaysReads =
    "rev-parse status ls-files cat-file for-each-ref check-attr check-ignore check-mailmap check-ref-format "
    "cherry "
    "column count-objects describe fmt-merge-msg get-tar-commit-id ls-tree merge-base name-rev "
    "pack-redundant "
    "patch-id show-branch show-index show-ref stripspace url-parse var verify-commit verify-pack verify-tag "
    "version";

// These read unless they are given diff's --output. The first group takes its words in order; the second
// drops `--` or rearranges them, so there the option counts wherever it stands.
inline constexpr std::string_view kRevisionReads =
    "diff log show rev-list diff-files diff-index diff-tree whatchanged";
inline constexpr std::string_view kRearrangingReads =
    "blame annotate pickaxe shortlog range-diff diff-pairs format-rev last-modified";

// An option, or the lack of one, decides these.
struct OptionCommand {
  std::string_view names;
  const Syntax* syntax;
  Kind kind;                   // Of a call that is no read.
  std::string_view acting{};   // Any of these makes it act.
  std::string_view reading{};  // If given, it acts without one of these,
  int idle_operands = -1;      // unless it has no more operands than this.
};

inline constexpr auto kOptionCommands = std::to_array<OptionCommand>({
    {"apply", &syntax::kApply, Kind::kMutate, "apply build-fake-ancestor", "check stat numstat summary"},
    {"archive", &syntax::kArchive, Kind::kWriteFile, "output remote"},
    // With -a or -r, git refuses to create a branch.
    {"branch", &syntax::kBranch, Kind::kMutate,
     "delete D move M copy C set-upstream-to unset-upstream edit-description delete-merged",
     "list show-current contains no-contains with without merged no-merged points-at forked all remotes", 0},
    {"clean", &syntax::kClean, Kind::kMutate, "", "dry-run"},
    {"config", &syntax::kConfig, Kind::kMutate,
     "add replace-all unset unset-all rename-section remove-section edit",
     "get get-all get-regexp get-urlmatch get-color get-colorbool list", 1},
    {"fast-export", &syntax::kFastExport, Kind::kWriteFile, "export-marks"},
    {"format-patch", &syntax::kFormatPatch, Kind::kWriteFile, "output-directory", "stdout"},
    {"fsck fsck-objects", &syntax::kFsck, Kind::kWriteFile, "lost-found"},
    {"grep", &syntax::kGrep, Kind::kExec, "open-files-in-pager"},
    {"hash-object", &syntax::kHashObject, Kind::kMutate, "w"},
    {"help", &syntax::kHelp, Kind::kExec, "web info"},
    {"interpret-trailers", &syntax::kInterpretTrailers, Kind::kWriteFile, "in-place"},
    {"ls-remote", &syntax::kLsRemote, Kind::kNetwork, "", "get-url"},
    {"merge-file", &syntax::kMergeFile, Kind::kWriteFile, "", "stdout"},
    {"merge-tree", &syntax::kMergeTree, Kind::kMutate, "write-tree stdin", "trivial-merge"},
    {"replace", &syntax::kReplace, Kind::kMutate, "delete edit graft convert-graft-file", "list", 0},
    {"symbolic-ref", &syntax::kSymbolicRef, Kind::kMutate, "delete", "", 1},
    {"tag", &syntax::kTag, Kind::kMutate, "delete",
     "list verify n contains no-contains with without merged no-merged points-at", 0},
});

// Acting options that do something other than their command's usual.
struct OptionKind {
  std::string_view name;
  Kind kind;
};
inline constexpr std::array kOptionKinds{OptionKind{"remote", Kind::kNetwork},
                                         OptionKind{"build-fake-ancestor", Kind::kWriteFile}};

// A subcommand decides these. `-` stands for none; one that is in no list is unknown.
struct Family {
  std::string_view name;
  std::string_view options;  // Those that may come before the subcommand.
  std::string_view reads;
  std::string_view mutates{};
  std::string_view contacts{};
  std::string_view runs{};
  std::string_view writes{};
};

inline constexpr auto kFamilies = std::to_array<Family>({
    {"bisect", "", "- log terms help", "start bad good new old skip next reset replay", "",
     "run view visualize"},
    {"bundle", "", "- verify list-heads", "unbundle", "", "", "create"},
    {"commit-graph", "object-dir=", "- verify", "write"},
    {"hook", "", "- list", "", "", "run"},
    {"lfs", "", "version",
     "install uninstall track untrack checkout prune migrate update dedup fsck clean smudge filter-process",
     "pull push fetch clone lock unlock locks pre-push"},
    {"maintenance", "", "- is-needed", "run start stop register unregister"},
    {"multi-pack-index", "object-dir= progress", "- verify", "write compact expire repack"},
    {"notes", "ref=", "- list show get-ref", "add copy append edit merge remove prune"},
    {"refs", "", "- verify list exists", "migrate optimize create delete update rename"},
    {"remote", "v,verbose", "- show get-url", "add rename rm remove set-head set-branches set-url",
     "update prune"},
    {"repo", "", "- info structure"},
    {"rerere", "rerere-autoupdate", "status remaining diff", "- clear forget gc"},
    {"sparse-checkout", "", "- list check-rules", "init set add reapply disable clean"},
    {"stash", "", "list show", "- push save pop apply drop clear branch create store export import"},
    {"submodule", "q,quiet cached", "- status summary", "init deinit set-branch set-url sync absorbgitdirs",
     "add update", "foreach"},
    {"worktree", "", "- list", "add lock move prune remove repair unlock"},
});

// `config` and `reflog` take a subcommand only as their first word, and otherwise do without.
inline constexpr std::string_view kConfigChanges = "set unset edit rename-section remove-section";
inline constexpr std::string_view kReflogChanges = "expire delete drop write";

// These are meant as reads, but git-lfs writes to the repository's config on the way.
inline constexpr std::string_view kLfsNearReads = "ls-files status env";

// With -n these are meant as reads, but some take the index's lock.
inline constexpr std::string_view kDryRunners = "add stage rm mv prune prune-packed";

// Commands that act, but for one form: `needs`, with nothing but the words in `beside`.
struct ReadingForm {
  std::string_view name;
  std::string_view needs;
  std::string_view beside;
};
inline constexpr auto kReadingForms = std::to_array<ReadingForm>({
    {"update-index", "--refresh", "-q --unmerged --ignore-missing --ignore-submodules"},
    {"pack-objects", "--stdout",
     "-q --quiet --revs --all --thin --delta-base-offset --include-tag --progress"},
    {"lfs", "--version", ""},
});

struct NeverReads {
  Kind kind;
  std::string_view built_in;  // These print their usage for a lone -h.
  std::string_view others;
};

inline constexpr auto kNeverReads = std::to_array<NeverReads>({
    {Kind::kMutate,
     "add am checkout cherry-pick commit commit-tree fast-import gc history init init-db merge "
     "merge-recursive "
     "merge-recursive-ours merge-recursive-theirs merge-subtree mktag mktree mv pack-refs prune prune-packed "
     "read-tree rebase repack replay reset restore revert rm stage switch unpack-objects update-index "
     "update-ref "
     "update-server-info write-tree",
     "archimport credential-cache credential-store cvsimport merge-octopus merge-one-file merge-resolve "
     "quiltimport "
     "subtree"},
    {Kind::kWriteFile,
     "bugreport checkout-index diagnose index-pack mailinfo mailsplit pack-objects unpack-file", ""},
    {Kind::kExec, "difftool merge-index",
     "citool credential filter-branch for-each-repo gui instaweb mergetool"},
    {Kind::kNetwork, "backfill clone fetch pull push",
     "cvsexportcommit cvsserver daemon fetch-pack http-backend http-fetch http-push imap-send p4 "
     "receive-pack "
     "remote-ext remote-fd remote-ftp remote-ftps remote-http remote-https request-pull send-email send-pack "
     "shell "
     "svn upload-archive upload-pack"},
});

// Git takes these for aliases where it is older than they are, where they are not installed, or because
// they are deprecated. An alias by one of these names is therefore what gets judged, and what gets run.
inline constexpr std::string_view kMayBeAliases =
    "backfill diagnose diff-pairs format-rev history hook last-modified lfs pack-redundant refs replay repo "
    "url-parse "
    "whatchanged archimport citool cvsexportcommit cvsimport cvsserver daemon gui instaweb p4 send-email "
    "subtree svn";

}  // namespace lanekeep::shim
