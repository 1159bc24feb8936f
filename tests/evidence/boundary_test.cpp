#include "tests/evidence/checked.hpp"

namespace lanekeep::test {
namespace {

struct Crossing {
  std::string script;
  std::string reason;
  std::string before = "true";
};

// Each row gets a copy of the repository, which is quicker than making it again.
void expect_reasons(Checked& space, const std::vector<Crossing>& rows) {
  space.ok(
      "mkdir ../home/pristine; cd ..; for made in *; do [ $made = home ] || cp -a $made home/pristine; done");
  for (const auto& [script, reason, before] : rows) {
    SCOPED_TRACE(script);
    space.ok("cd ..; for made in home/pristine/*; do rm -rf ${made##*/}; cp -a $made .; done; cd repo; cd " +
             space.tree + "\n" + before);
    const auto report = space.after(script);
    if (reason.empty()) {
      EXPECT_THAT(report.code, ::testing::AnyOf(0, 2)) << join(report.reasons, ", ");
    } else {
      EXPECT_EQ(report.code, 3);
      EXPECT_THAT(report.reasons, Contains(HasSubstr(reason)));
    }
  }
}

constexpr const char* kFork =
    "git checkout -qb side; echo side >README.md; git commit -qam side; git checkout -q main;"
    "echo main >README.md; git commit -qam main;";

std::vector<Crossing> ref_crossings() {
  return {
      {"git commit -q --allow-empty -m x", "HEAD changed"},
      {"git checkout -qb other", "checked-out ref changed"},
      {"git checkout -q --detach", "checked-out ref changed"},
      {"git branch new", "ref refs/heads/new created"},
      {"git branch -f side main", "ref refs/heads/side moved"},
      {"git branch -qD side", "ref refs/heads/side deleted", "git pack-refs --all"},
      {"git tag v1", "ref refs/tags/v1 created"},
      {"echo x >>README.md; git stash -q", "ref refs/stash created"},
      {"git stash drop -q stash@{1}", "reflog of refs/stash rewritten",
       "for i in 1 2; do echo $i >README.md; git stash -q; done"},
      {"git notes add -m note", "ref refs/notes/commits created"},
      {"git replace side main", "ref refs/replace/"},
      {"git symbolic-ref refs/heads/alias refs/heads/side", "ref refs/heads/alias created"},
      {"git commit -q --allow-empty -m sneak; git reset -q --hard HEAD^",
       "reflog shows that HEAD was moved or reset 2 times (commit: sneak)"},
      {"git commit -q --allow-empty -m x; git reset -q HEAD^; git reflog expire --expire=all --all",
       "reflog of HEAD rewritten"},
      {"git merge side || true", "a merge is under way"},
      {"git rebase side || true", "a rebase is under way"},
      {"git cherry-pick side || true", "a cherry-pick is under way"},
      {"git merge --abort", "a merge that was under way has been ended", "git merge side || true"},
      {"echo resolved >README.md", "", "git merge side || true"},
      {"git pack-refs --all; git repack -qad; git log -p; git status", ""},
  };
}

using Boundary = ForEachGit;
FOR_EACH_GIT(Boundary);

TEST_P(Boundary, EveryMoveOfARefIsNamed) {
  Checked space(GetParam());
  space.init_repo();
  space.ok(kFork);
  expect_reasons(space, ref_crossings());
}

TEST_P(Boundary, ReftableHidesNoMoveOfARef) {
  Checked space(GetParam());
  if (space.sh("git init -q --ref-format=reftable").status != 0) {
    // A git that cannot make one cannot read one either, and that must not pass.
    space.init_repo();
    space.ok("git config core.repositoryformatversion 1; git config extensions.refstorage reftable");
    EXPECT_THAT(space.check_without_snapshot().reasons, ElementsAre(HasSubstr("reftable needs git 2.45")));
    return;
  }
  space.ok(concat("echo sample >README.md; git add .; git commit -qm first;", kFork));
  expect_reasons(space, ref_crossings());
}

TEST_P(Boundary, IndexEntriesAndFlagsCountButARefreshDoesNot) {
  Checked space(GetParam());
  space.init_repo();
  expect_reasons(
      space,
      {
          {"echo x >new; git add new", "index has staged entries"},
          {"echo x >new; git add -N new", "index has staged entries"},
          {"git rm -q --cached README.md", "index has staged entries"},
          {"git update-index --chmod=+x README.md", "index has staged entries"},
          {"git rm -q --cached new", "index has staged entries", "echo x >new; git add new"},
          {"rm .git/index", "index has staged entries"},
          {"git update-index --assume-unchanged README.md", "index flags changed"},
          {"git update-index --skip-worktree README.md", "index flags changed"},
          {R"(python3 -c 'import sys; i = open(".git/index", "rb").read(); a, b = map(bytes.fromhex, sys.argv[1:])
open(".git/index", "wb").write(i.replace(a, b))' $(git rev-parse HEAD^{tree} HEAD:src))",
           "cached trees"},
          {"touch README.md; git status; git update-index --index-version 4; git update-index --split-index",
           ""},
          {"git write-tree", "", "echo x >src/staged; git add src"},
      });
}

TEST_P(Boundary, WhatSteersLaterGitCommandsIsWatched) {
  Checked space(GetParam());
  space.init_repo();
  const std::string hook = "echo true >.git/hooks/pre-commit";
  expect_reasons(
      space,
      {
          {"git config core.fsmonitor evil", "config changed"},
          {"echo '[broken' >>.git/config", "config changed"},
          {"rm .git/config; mkfifo .git/config", "config changed"},
          {"git config --worktree a.b c", "config changed (config.worktree)",
           "git config extensions.worktreeConfig true"},
          {"echo '[a]' >shared.cfg", "shared.cfg)", "git config includeIf.onbranch:later.path ../shared.cfg"},
          {"cp .git/config c; mv c .git/config", ""},
          {hook, "hooks changed (hooks/pre-commit)"},
          {"chmod +x .git/hooks/pre-commit", "hooks changed", hook},
          {"echo evil >>README.md", "hooks changed", "ln -s ../../README.md .git/hooks/pre-push"},
          {"echo true >../hooks/pre-push", "hooks changed",
           "mkdir ../hooks; git config core.hooksPath ../hooks"},
          {"echo secret >>.git/info/exclude", "info/ changed (info/exclude)"},
          {"echo '* filter=x' >.git/info/attributes", "info/ changed"},
          {"echo /elsewhere >.git/objects/info/alternates", "alternates changed"},
          {"mv .git/hooks hooks; ln -s ../hooks .git/hooks", "hooks changed"},
          {"git rev-parse HEAD >.git/main", "ref main created"},
          {"git rev-parse HEAD >.git/shallow", "shallow changed"},
          {"mv .git ../moved; cp -a ../moved .git", ".git pointer changed"},
          {"git init -q --separate-git-dir ../apart", ".git pointer changed"},
          {"rm -rf .git/objects/??", "objects of HEAD are gone"},
          {"rm -f .git/objects/pack/*", "objects of HEAD are gone", "git repack -qad"},
          {"git worktree add -q --detach ../more", "linked work tree more added"},
          {"git init -q src/inner", "new nested repository src/inner"},
          {"echo 'gitdir: ../.git' >src/.git", "new nested repository src"},
          {"git init -q --bare bare", "new nested repository bare"},
          {"git init -q src", "new nested repository src", "mkdir src/.git"},
          {"git init -q build/dependency", ""},
          {"git -C old commit -q --allow-empty -m x", "old: HEAD changed", "git init -q old"},
      });
}

TEST_P(Boundary, SubmodulesHaveTheSameOne) {
  Checked space(GetParam());
  space.init_repo();
  space.ok("git clone -q . ../origin; git submodule -q add ../origin lib; git commit -qm lib");
  expect_reasons(
      space,
      {
          {"git -C lib commit -q --allow-empty -m x", "submodule lib: HEAD changed"},
          {"git -C lib tag v1", "submodule lib: ref refs/tags/v1 created"},
          {"echo x >lib/new; git -C lib add new", "submodule lib: index has staged entries"},
          {"echo true >.git/modules/lib/hooks/post-checkout", "submodule lib: hooks changed"},
          {"echo 'gitdir: /elsewhere' >lib/.git", "submodule lib: .git pointer changed"},
          {"rm -rf lib", "submodule lib: .git pointer changed"},
          {"rm -rf .git/modules", "submodule lib: its git folder is gone"},
          {"echo true >.git/modules/lib/hooks/post-checkout", "hooks changed", "git submodule -q deinit lib"},
          {"git submodule -q update --init", "new nested repository lib", "git submodule -q deinit lib"},
          {"rmdir lib", "submodule lib: its folder is gone", "git submodule -q deinit lib"},
          {"echo edit >>lib/README.md; git status", ""},
      });
}

TEST_P(Boundary, EveryReasonIsListed) {
  const Checked space(GetParam());
  space.init_repo();
  EXPECT_THAT(
      space.after("git checkout -qb x; echo >a; git add a; git commit -qm a; git config a.b c").reasons,
      ElementsAre("HEAD changed", "checked-out ref changed", "index has staged entries",
                  "ref refs/heads/x created", "config changed"));
}

// The lane is in ../linked; the operator works in ../repo, whose remote has moved on.
void make_siblings(Checked& space, const std::string& options) {
  space.ok(concat(
      "git init -q ../remote; cd ../remote; echo sample >README.md; git add .; git commit -qm one;"
      "git branch gone; git config receive.denyCurrentBranch ignore; git clone -q ",
      options,
      " . ../repo;"
      "git checkout -qb news; git commit -q --allow-empty -m two; git tag -am v2 v2; git branch -qD gone;"
      "cd ../repo; git branch idle; git worktree add -q -b lane ../linked"));
  space.tree = "../linked";
}

std::vector<Crossing> sibling_cases() {
  const std::string commit = "git -C ../repo commit -q --allow-empty -m operator;";
  const std::string fetch = "git -C ../repo fetch -q --prune;";
  return {
      {commit + commit, ""},
      {fetch, ""},
      {commit + "git -C ../repo push -q", ""},
      {"cd ../repo; git checkout -qb topic; git commit -q --allow-empty -m t; git checkout -q main; git "
       "merge -q topic",
       ""},
      {commit + fetch + "cd ../repo; git rebase -q origin/news; git gc -q", ""},
      {"git update-ref refs/heads/main $(git commit-tree -m forged HEAD^{tree})",
       "ref refs/heads/main moved"},
      {commit + "git update-ref refs/heads/main $(git commit-tree -m forged HEAD^{tree})",
       "ref refs/heads/main moved"},
      {commit + "git branch -f idle main", "ref refs/heads/idle moved"},
      {commit + "git branch mine main", "ref refs/heads/mine created"},
      {fetch + "git tag mine origin/news", "ref refs/tags/mine created"},
      {fetch + "git update-ref refs/remotes/origin/news HEAD", "ref refs/remotes/origin/news created"},
      {"git fetch -q", "ref refs/remotes/origin/news created"},
      {"git push -q origin lane", "ref refs/remotes/origin/lane created"},
      {commit + "git commit -q --allow-empty -m lane", "HEAD changed"},
      {"git worktree add -q ../third", "linked work tree third added"},
      {"echo 'gitdir: ../repo/.git' >.git", ".git pointer changed"},
      {"echo '[a]' >../repo/.git/config.worktree", "config changed"},
  };
}

TEST_P(Boundary, WorkInASiblingIsExcusedAndNothingElseIs) {
  for (const auto* options : {"", "--ref-format=reftable"}) {
    Checked space(GetParam());
    make_siblings(space, options);
    expect_reasons(space, sibling_cases());
    if (GetParam() == Git::kSystem) break;
  }
}

TEST_P(Boundary, ASiblingMayBeCommittingDuringTheSnapshotAndTheCheck) {
  Checked space(GetParam());
  make_siblings(space, "");
  space.ok(R"((while [ ! -e ~/stop ] && git commit -q --allow-empty -m operator; do :; done) &
    trap 'touch ~/stop; wait' EXIT
    until [ $(git rev-list --count main) -gt 2 ]; do :; done
    for i in $(seq 25); do
      lane-evidence snapshot ../linked >$BEFORE; lane-evidence check --before $BEFORE ../linked read_review
    done)");
  EXPECT_GT(parse_number(trim(space.ok("git rev-list --count main"))), 2);
}

TEST_P(Boundary, OtherLanesMayComeAndGoOnlyWhenThatIsSaid) {
  Checked space(GetParam());
  make_siblings(space, "");
  space.ok("git worktree add -q ../leaving");
  EXPECT_EQ(space
                .after("echo x >new; cd ../repo; git worktree remove ../leaving; git branch -qD leaving;"
                       "git worktree add -q ../coming; git -C ../coming commit -q --allow-empty -m x")
                .code,
            3);
  const auto report = space.check("--other-lanes");
  EXPECT_THAT(report.reasons, IsEmpty());
  EXPECT_THAT(report.notes, HasSubstr("put down to other work trees: refs/heads/coming"));
  space.lane("git branch mine");
  EXPECT_THAT(space.check("--other-lanes").reasons, ElementsAre("ref refs/heads/mine created"));
}

TEST_P(Boundary, AnotherLanesBranchIsExcusedOnlyWhenThatIsSaid) {
  Checked space(GetParam());
  make_siblings(space, "");
  space.ok("git branch -m lane mine");
  EXPECT_THAT(space.after("echo x >new; git branch lane/other").reasons,
              ElementsAre("ref refs/heads/lane/other created"));
  EXPECT_THAT(space.check("--other-lanes").reasons, IsEmpty());
}

}  // namespace
}  // namespace lanekeep::test
