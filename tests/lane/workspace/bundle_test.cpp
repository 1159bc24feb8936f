// What goes into a VM.
#include <fcntl.h>

#include <cstdlib>

#include "common/sys/path.hpp"
#include "guest/transfer/transfer.hpp"
#include "tests/lane/workspace/trip.hpp"

namespace lanekeep::test {
namespace {

constexpr auto* kHistory = R"(
  history() {
    git init -q -b main "$@"; mkdir src docs
    for n in 1 2 3; do echo $n >>src/a.c; echo $n >docs/$n.md; echo $n >>top; git add -A; git commit -qm $n; done
    git tag -a v1 -m v1 HEAD~; git branch other HEAD~2; git config uploadpack.allowFilter true
  }
  work() { echo staged >>src/a.c; git add src/a.c; echo unstaged >>src/a.c; echo new >untracked; rm top; }
  origin() { mkdir ../origin; (cd ../origin; history); }
  conflict() { git checkout -q other; echo x >>src/a.c; git commit -qam x; }
  git config --global protocol.file.allow always; git config --global maintenance.auto false
)";

constexpr auto* kQuestions = R"(exec 2>&1; set +e
  git status --porcelain=v2 --branch -uall; git status | sed -n '1p;/You are currently/p'; git diff; git diff --cached
  git log --branches --tags --remotes --format='%H %D %s'; git log --format=%H; git describe --always
  git blame -s src/a.c; git submodule status --recursive; git submodule -q foreach --recursive git status -s; true)";

struct Shape {
  const char* name;
  const char* script;  // Leaves the repository in `repo`.
  bool needs_new_git = false;
};

const std::vector<Shape> kShapes{
    {"StagedAndUnstagedWork",
     "history; work; git mv docs/1.md docs/one.md; echo i >intent; git add -N intent"},
    {"UnbornAndEmpty", "git init -q -b main"},
    {"UnbornWithStagedFiles", "git init -q -b trunk; mkdir src; echo a >src/a.c; git add -A; echo b >b"},
    {"DetachedAtATag", "history; git checkout -q v1; work"},
    {"DetachedOnACommitOfItsOwn", "history; git checkout -q v1; git commit -q --allow-empty -m own; work"},
    {"LinkedWorkTree", "origin; git -C ../origin worktree add -q ../repo -b linked; work"},
    {"WorkTreeOfABareRepository",
     "origin; git clone -q --bare ../origin ../bare; git -C ../bare worktree add -q ../repo main; work"},
    {"Clone", "origin; git clone -q ../origin .; git commit -q --allow-empty -m ahead; git gc -q; work"},
    {"ShallowClone", "origin; git clone -q --depth 2 file://$PWD/../origin .; work"},
    {"BloblessClone",
     "origin; git clone -q --filter=blob:none file://$PWD/../origin .; git blame src/a.c; work"},
    {"TreelessClone",
     "origin; git clone -q --filter=tree:0 file://$PWD/../origin .; git blame src/a.c; work"},
    {"Alternates", "origin; git clone -q --shared ../origin .; work"},
    {"SplitIndex", "history; git config core.splitIndex true; git update-index --split-index; work"},
    {"SparseIndex", "history; git sparse-checkout set --sparse-index src; work"},
    {"ManyFiles",
     "history; git config feature.manyFiles true; git update-index --index-version 4; git status; work"},
    {"Sha256", "history --object-format=sha256; work"},
    {"ReplacedCommit", "history; git replace --graft HEAD HEAD~2; work"},
    {"MergeConflict", "history; conflict; ! git merge main"},
    {"CherryPickConflict", "history; conflict; ! git cherry-pick main"},
    {"RebaseConflict", "history; conflict; ! git rebase main"},
    {"ConvertedLineEndings",
     R"(history; git config core.autocrlf true; rm src/a.c; git checkout -q src/a.c)"},
    {"CleanFilter", R"(history; git config filter.up.clean 'tr a-z A-Z'; git config filter.up.required true
                       echo '*.big filter=up' >.gitattributes; echo abc >x.big; touch -d '1 hour ago' x.big
                       git add -A; git commit -qm filtered; work)"},
    {"Submodules", R"(origin; git clone -q ../origin ../middle
                      (cd ../middle; git submodule -q add ../origin inner; git commit -qm inner)
                      history; git submodule -q add ../middle lib/sub; git submodule -q add ../origin absent
                      git commit -qm subs; git submodule -q update --init --recursive; git submodule -q deinit absent
                      (cd lib/sub/inner; work); work)"},
    {"Reftable", "history --ref-format=reftable; git checkout -q v1; work", true},
    {"ReftableLinkedWorkTree",
     R"(mkdir ../origin; (cd ../origin; history --ref-format=reftable --object-format=sha256
                                  git config feature.manyFiles true; git worktree add -q ../repo -b linked); work)",
     true},
};

// Puts a folder first on this process's PATH, for its own life.
class FirstOnPath {
 public:
  explicit FirstOnPath(const std::string& folder) {
    ::setenv("PATH", concat(folder, ':', before_).c_str(), 1);
  }
  ~FirstOnPath() { ::setenv("PATH", before_.c_str(), 1); }

 private:
  std::string before_ = variable("PATH");
};

using Shapes = ::testing::TestWithParam<Shape>;
INSTANTIATE_TEST_SUITE_P(, Shapes, ::testing::ValuesIn(kShapes),
                         [](const auto& shape) { return shape.param.name; });

TEST_P(Shapes, GitInTheGuestSaysWhatItSaysOnTheHost) {
  Trip trip;
  std::optional<FirstOnPath> new_git;
  if (GetParam().needs_new_git) {
    const auto program = variable("LANEKEEP_TEST_NEW_GIT");
    if (program.empty() && !in_ci()) GTEST_SKIP() << "LANEKEEP_TEST_NEW_GIT is not set";
    new_git.emplace(parent_of(program));
    trip.space.environment["PATH"].insert(0, parent_of(program) + ':');
  }
  trip.space.ok(concat(kHistory, GetParam().script));
  trip.send();
  const auto on_host = trip.space.ok(kQuestions);
  const auto files = contents_of(trip.worktree);
  EXPECT_THAT(trip.fetch(), IsEmpty());

  trip.space.ok("cd ..; rm -rf repo origin bare middle; mkdir repo");
  EXPECT_EQ(trip.in_guest(kQuestions), on_host);
  EXPECT_EQ(contents_of(trip.at("guest")), files);
  EXPECT_NO_THROW(trip.in_guest("git fsck --no-dangling"));
}

class Bundle : public ::testing::Test, protected Trip {
 protected:
  Bundle() { space.init_repo(); }

  // Every byte that the guest holds, with its objects inflated.
  [[nodiscard]] std::string all_that_crossed() const {
    return must(read_file(at("bundle.tar"))) + in_guest("git cat-file --batch-all-objects --batch");
  }
};

TEST_F(Bundle, CarriesDotfilesModesTimesSymlinksAndAnyName) {
  space.ok(R"sh(echo x >.dotfile; echo x >run; chmod 755 run; echo x >private; chmod 600 private; : >empty
                touch -d @1000000000 README.md; ln -s /nowhere dangling; ln -s src folder-link
                long=$(printf %0200d 0); mkdir $long; echo x >$long/$long; ln -s $long/$long long-link
                echo x >"$(printf 'new\nline')"; echo x >"$(printf 'bad\377utf')"; echo x >'-a b\c'
                seq 100000 >large)sh");
  send();
  EXPECT_EQ(contents_of(at("guest")), contents_of(worktree));
  EXPECT_EQ(in_guest("stat -c %a private run; stat -c %Y README.md"), "600\n755\n1000000000\n");
  EXPECT_THAT(space.ok("tar -tf ../bundle.tar"), HasSubstr(concat("tree/", std::string(200, '0'), "/0")));
}

TEST_F(Bundle, HoldsTheBaselineAndNotWhatTheOperatorDidSince) {
  space.ok("echo run >run; chmod +x run; ln -s run link");
  const auto before = contents_of(worktree);
  send("echo later >>README.md; mv src/main.c moved; rm run; ln -sf later link; echo later >new");
  EXPECT_EQ(contents_of(at("guest")), before);
}

TEST_F(Bundle, LeavesOutIgnoredFilesButNotTrackedOnesThatMatchARule) {
  space.ok(R"(mkdir build; echo CANARY >build/out; echo kept >build/kept; git add -f build/kept
              echo '*.local' >>.git/info/exclude; echo CANARY >a.local)");
  send();
  EXPECT_THAT(all_that_crossed(), Not(HasSubstr("CANARY")));
  EXPECT_EQ(in_guest("cat build/kept; touch b.local; git status -s"), "kept\nA  build/kept\n");
}

TEST_F(Bundle, HoldsNoCredentialHookStashOrOtherWorkTree) {
  space.ok(R"(git remote add origin https://me:CANARY1234567@example.invalid/r.git
              git config http.extraHeader 'Authorization: Bearer CANARY1234567'
              git config credential.helper '!echo password=CANARY'; echo '# CANARY' >>.git/config
              printf '[url "https://x:CANARY1234567@example.invalid/"]\ninsteadOf = a\n' >.git/more
              git config include.path more; echo 'echo CANARY' >.git/hooks/pre-commit
              echo https://me:CANARY@example.invalid >.git/FETCH_HEAD
              GIT_REFLOG_ACTION='pull https://me:CANARY@example.invalid' git commit -q --allow-empty -m pulled
              echo CANARY-stashed >s; git stash -qu; echo CANARY-unstaged >u; git add u; git rm -qf u
              git worktree add -q --detach inside; echo CANARY-other >inside/f; git -C inside add f
              git -C inside commit -qm CANARY-commit)");
  send();
  EXPECT_THAT(all_that_crossed(), Not(HasSubstr("CANARY")));
  EXPECT_THAT(all_that_crossed(), Not(HasSubstr(space.root())));
  EXPECT_THAT(in_guest("git remote get-url origin"), HasSubstr("example.invalid/r.git"));
  EXPECT_THAT(fetch(), IsEmpty());
}

TEST_F(Bundle, AGitFolderUnderAnotherNameCrossesInNeitherDirection) {
  space.ok("git init -q --separate-git-dir store; echo CANARY >store/hooks/pre-commit");
  send();
  EXPECT_THAT(all_that_crossed(), Not(HasSubstr("CANARY")));
  in_guest("mkdir -p store/hooks; echo planted >store/hooks/post-commit");
  EXPECT_THAT(fetch(), IsEmpty());
}

TEST_F(Bundle, HiddenFilesStayBehindAndAreNotMissed) {
  space.ok(R"(mkdir keys; echo committed >keys/tracked; git add -A; git commit -qm keys
              echo CANARY1 >keys/tracked; echo CANARY2 >keys/staged; git add keys; echo CANARY3 >.env
              echo CANARY4 >real; ln -s real alias; echo shown >keys.md)");
  send();
  EXPECT_THAT(all_that_crossed(), HasSubstr("CANARY"));

  hidden = {"./keys/", worktree + "/.env", "alias", space.root(), "/elsewhere"};
  send();
  EXPECT_THAT(all_that_crossed(), Not(HasSubstr("CANARY")));
  EXPECT_EQ(in_guest("git status -s; git show HEAD:keys/tracked"), "?? keys.md\ncommitted\n");
  EXPECT_THAT(fetch(), IsEmpty());

  in_guest("echo mine >.env");
  EXPECT_THAT(fetch(), IsEmpty());
  EXPECT_THAT(must(transfer::withheld_paths(at("lane/result"))), ElementsAre(".env"));
}

TEST_F(Bundle, IsWrittenWithoutRunningWhatTheRepositoryNamesOrWritingToIt) {
  space.ok(R"sh(printf '#!/bin/sh\ntouch %s/ran; cat\n' "$HOME" >../trap; chmod +x ../trap; trap=$PWD/../trap
                echo '* filter=f diff=d' >.git/info/attributes; echo secret >hidden; git add hidden
                git commit -qm hidden; git checkout -q --detach
                for key in core.fsmonitor filter.f.clean diff.d.textconv core.pager gpg.program core.sshCommand \
                  core.alternateRefsCommand; do git config $key "$trap"; done
                for hook in post-index-change reference-transaction; do cp "$trap" .git/hooks/$hook; done
                touch README.md)sh");
  const auto* fingerprint = "find .git -printf '%p %s %T@\n' | sort";
  const auto before = space.ok(fingerprint);
  hidden = {"hidden"};
  send();
  EXPECT_EQ(space.ok(fingerprint), before);
  EXPECT_FALSE(space.exists(space.home() + "/ran"));
  space.ok("git status </dev/null");
  EXPECT_TRUE(space.exists(space.home() + "/ran"));
}

TEST_F(Bundle, TakesNoOtherRepositoryThroughASubmodulesPointer) {
  space.ok(R"(git clone -q . ../private; git -c protocol.file.allow=always submodule -q add ../private sub
              echo "gitdir: $PWD/../private/.git" >sub/.git)");
  take_baseline();
  const auto sink = must(open_file("/dev/null", O_WRONLY));
  EXPECT_THAT(error_of(transfer::write_bundle(baseline(), {}, at("scratch"), sink.get())),
              HasSubstr("sub has its git folder outside this repository"));
  EXPECT_EQ(error_of(transfer::write_bundle(baseline(), Strings{"sub"}, at("scratch"), sink.get())),
            "(no error)");
  EXPECT_THAT(must(list_folder(at("scratch"))), IsEmpty());
}

TEST_F(Bundle, ALargeRepositoryArrivesWithAFreshIndex) {
  space.ok("seq 600 | xargs touch -d '1 hour ago'; git add -A; git commit -qm many");
  send();
  // diff-files trusts stat data alone.
  EXPECT_EQ(in_guest("git diff-files --name-only"), "");
}

TEST_F(Bundle, IsRefusedWhenCutShortOrOfAnotherVersionOrOverFiles) {
  send();
  const auto whole = must(read_file(at("bundle.tar")));
  const auto unpack = [&](const std::string& bytes, const std::string& folder) {
    must(write_file(at("other.tar"), bytes));
    return error_of(
        guest::unpack(at(folder), at("state2"), must(open_file(at("other.tar"), O_RDONLY)).get()));
  };
  auto newer = whole;
  newer.replace(newer.find("bundle 1"), 8, "bundle 2");
  EXPECT_THAT(unpack(newer, "a"), HasSubstr("version"));
  EXPECT_THAT(unpack(whole.substr(0, whole.size() - 1536), "b"), HasSubstr("cut short"));
  EXPECT_THAT(unpack(whole, "guest"), HasSubstr("is not empty"));
  EXPECT_THAT(error_of(guest::pack(at("b"), at("state2"), -1)), HasSubstr("nothing was unpacked"));
}

}  // namespace
}  // namespace lanekeep::test
