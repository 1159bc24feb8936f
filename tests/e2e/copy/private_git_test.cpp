// A lane commits in a git folder of its own, and none of what comes back is believed.
#include "tests/e2e/copy/copy_space.hpp"

namespace lanekeep::test {
namespace {

class PrivateGit : public CopyForEachUser {
 protected:
  void SetUp() override {
    space.ok("git config --global user.name Operator; git config --global user.email op@example.invalid");
  }

  static std::string run(const std::string& script, const std::string& flags = {}) {
    return CopySpace::run(script, "--name a --git private " + flags);
  }
  [[nodiscard]] std::string kept(const std::string& flags = {}) const {
    return space.ok(concat(
        "lane commit a --keep-commits ", flags,
        " >&2; git fsck --no-dangling; git log --reverse --format=%s --name-only main..lane/a | grep ."));
  }
  // What the gate says. No branch or object may come of it.
  [[nodiscard]] std::string refusal() const {
    const std::string state = "git for-each-ref; git count-objects -v";
    const auto before = space.ok(state);
    const auto ran = space.sh("lane commit a --keep-commits");
    EXPECT_THAT(ran, Exits(1));
    EXPECT_EQ(space.ok(state), before);
    return ran.out;
  }
};
FOR_EACH_USER(PrivateGit);

TEST_P(PrivateGit, TheLaneCommitsBranchesStashesRebasesAndBisects) {
  const auto before = space.checkout();
  EXPECT_EQ(space.ok(run(R"(git switch -qc topic; echo 1 >one; git add one; git commit -qm One -m Body
      git switch -q main; git mv src lib; git commit -qm Two; git rebase -q main topic
      echo x >>numbers; git stash -q; git bisect start HEAD HEAD~3 >/dev/null
      git bisect run test ! -e lib | grep -c '^    Two'; git bisect reset >/dev/null; git stash pop -q; git gc -q)")),
            "1\n");
  EXPECT_EQ(space.checkout(), before);
  EXPECT_EQ(space.ok(CopySpace::resume("git log -2 --format=%s; git status -s")), "One\nTwo\n M numbers\n");
  EXPECT_THAT(space.ok("lane status a"), HasSubstr("or        lane commit a --keep-commits"));
  EXPECT_EQ(kept(), "Two\nlib/main.c\nOne\none\nUncommitted work of lane a\nnumbers\n");
  EXPECT_THAT(space.ok("git log -1 --format=%B lane/a~"), StartsWith("One\n\nBody\n\nLane-Run: a\n"));
  EXPECT_EQ(
      space.ok(
          "git status -s; git branch --show-current; lane commit a --keep-commits --json | jq .repeated"),
      "main\ntrue\n");
}

TEST_P(PrivateGit, APushIsRefused) {
  space.ok("git clone -q --bare . ../upstream; git remote add origin ../upstream");
  for (const auto* push : {"git push origin HEAD:new", "git push", "git push . HEAD:new",
                           "git push https://example.invalid/x HEAD"}) {
    const auto ran =
        space.sh(CopySpace::run(concat("git commit -q --allow-empty -m x; ", push, " || echo $?"),
                                "--git private --write ../upstream"));
    EXPECT_THAT(ran, Exits(3)) << push;
    EXPECT_EQ(ran.out, "86\n") << push;
  }
  EXPECT_EQ(space.ok("git -C ../upstream branch --list new; git push -q origin HEAD:new; git -C ../upstream "
                     "branch --list new"),
            "  new\n");
}

TEST_P(PrivateGit, HooksRunInTheLaneWithTheOperatorsIdentityAndNoSigner) {
  space.ok(
      R"(mkdir -p .git/hooks; printf '#!/bin/sh\necho "hook in $LANE_NAME" >&2; touch ~/ran\n' >.git/hooks/pre-commit
              chmod +x .git/hooks/pre-commit; git config commit.gpgsign true)");
  const auto ran = space.sh("env -u GIT_AUTHOR_NAME " +
                            run("echo x >>numbers; git commit -qam One; git log -1 --format=%an"));
  EXPECT_THAT(ran.err, HasSubstr("hook in a"));
  EXPECT_EQ(ran.out, "Operator\n");
  space.ok("git config commit.gpgsign false; lane commit a --keep-commits");
  EXPECT_FALSE(space.exists("../home/ran"));
}

TEST_P(PrivateGit, TheLaneGivesOnlyTheMessageAndTheDate) {
  space.ok(run(R"(echo x >>numbers; printf 'Title \033[2J\n\n\tcode\n\nLane-Run: other\n' >~/m
                  git commit -qa -F ~/m --author 'Boss <boss@example.invalid>' --date '1000000000 +0200')"));
  const auto commit = space.ok("lane commit a --keep-commits >&2; git cat-file commit lane/a");
  EXPECT_THAT(commit,
              ::testing::AllOf(HasSubstr("> 1000000000 +0200\n"), HasSubstr("\n\tcode\n"),
                               Not(HasSubstr("Boss")), Not(HasSubstr("\033")), Not(HasSubstr("other"))));
}

TEST_P(PrivateGit, OwnershipAndTheSecretScanApplyToEachCommit) {
  const std::string token = "printf 'ghp_%s\\n' aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hJ3kL6";
  for (const auto& [passing, said] : std::vector<std::pair<std::string, std::string>>{
           {"echo x >stray; git add stray; git commit -qm Oops", "(Oops): a does not own stray"},
           {token + " >src/key; git add -A; git commit -qm Oops", "src/key:1 holds a GitHub token"},
           {"echo x >src/.env; git add -A; git commit -qm Oops", "src/.env is "},
           {"mkdir build; echo x >build/x; git add -f build; git commit -qm Oops", "build/x is ignored"},
           {concat("touch src/x; git add -A; git commit -qm \"$(", token, ")\""),
            "its message:1 holds a GitHub token"}}) {
    SCOPED_TRACE(passing);
    space.ok(
        run(passing + "; git revert --no-edit HEAD >/dev/null; echo x >>src/main.c; git commit -qam Work",
            "--own src"));
    EXPECT_THAT(refusal(), ::testing::AllOf(HasSubstr(said), Not(HasSubstr("aB3dE6"))));
    EXPECT_EQ(space.ok("lane commit a -m Whole >&2; git show --format= --name-only lane/a; git branch -qD "
                       "lane/a; lane discard a"),
              "src/main.c\n");
  }
}

TEST_P(PrivateGit, TheOperatorsUncommittedWorkDoesNotRideAlong) {
  space.ok("echo mine >>README.md; echo mine >notes");
  space.ok(
      run("git add -A; git commit -qm Theirs; echo x >>notes; git commit -qam Slip; echo mine >notes;"
          "echo x >>numbers; git commit -qam Work"));
  EXPECT_EQ(kept(), "Slip\nnotes\nWork\nnotes\nnumbers\n");
  EXPECT_EQ(space.ok("git diff --name-only main lane/a"), "numbers\n");
}

TEST_P(PrivateGit, FilesGoThroughTheOperatorsFilters) {
  space.ok(
      "git lfs install --skip-repo; git lfs track '*.bin'; echo '*.txt text eol=crlf' >>.gitattributes; echo "
      "old >a.bin;"
      "git add -A; git commit -qm Large");
  space.ok(
      run(R"(echo x >a.bin; git checkout a.bin; grep -q old a.bin; echo first >a.bin; printf 'a\r\n' >a.txt
                  git add -A; git commit -qm First; echo second >a.bin; git commit -qam Second)"));
  EXPECT_EQ(kept(), "First\na.bin\na.txt\nSecond\na.bin\n");
  EXPECT_EQ(space.ok("git show lane/a~:a.bin | git lfs smudge; git show lane/a:a.txt"), "first\na\n");
}

TEST_P(PrivateGit, BrokenObjectsAndADotGitEntryAreRefused) {
  const std::string commit = "; git update-ref HEAD $(git commit-tree -p HEAD -m Bad $tree)";
  const auto tree_with = [](const std::string& entry) {
    return concat(
        "blob=$(echo x | git hash-object -w --stdin); sub=$(printf '100644 blob %s\\tconfig\\n' $blob | git "
        "mktree);"
        "tree=$({ git ls-tree HEAD; printf '",
        entry, "\\n' $sub; } | git mktree)");
  };
  for (const auto& [work, said] : std::vector<std::pair<std::string, std::string>>{
           {tree_with("040000 tree %s\\t.git") + commit, "damaged"},
           {tree_with("040000 tree %s\\t.GIT") + commit, "damaged"},
           {tree_with("040000 tree %s\\t..") + commit, "damaged"},
           {"printf 'tree %s\\nparent %s\\nauthor x\\n\\nBad\\n' $(git rev-parse HEAD^{tree} HEAD) |"
            "git hash-object -w -t commit --literally --stdin >~/id; cp ~/id .git/refs/heads/main",
            "damaged"},
           {"git add -A; git commit -qm x; f=.git/objects/$(git rev-parse HEAD:numbers | sed 's|..|&/|'); rm "
            "-f $f; echo junk >$f",
            "did not come back"},
           {"rm -rf .git/* ", "did not come back"}}) {
    SCOPED_TRACE(work);
    space.ok(run("echo x >>numbers; " + work));
    EXPECT_THAT(refusal(), HasSubstr(said));
    space.ok("lane resume a -- true; lane apply a; git checkout -q .; lane discard a");
  }
}

TEST_P(PrivateGit, AHugeHistoryOrTreeIsRefusedQuickly) {
  space.ok(
      run(R"(touch new; seq 50000 | awk '{ print "commit refs/heads/main\ncommitter a <a> 1 +0000\ndata 0"
                                                if (NR == 1) print "from refs/heads/main^0" }' | git fast-import --quiet)"));
  EXPECT_THAT(refusal(), HasSubstr("more than 200 commits"));
  space.ok("lane discard a --force");
  const std::string file = "id=$(echo x | git hash-object -w --stdin); kind='100644 blob'";
  for (const auto& [leaf, said] : std::vector<std::pair<std::string, std::string>>{
           {file + "; depth=12", "it adds more than 8 MiB"},
           {"id=$(git mktree </dev/null); kind='040000 tree'; depth=12", "it adds more than 8 MiB"},
           {file + "; depth=5", "the commits change more than"}}) {
    space.ok(run(leaf + R"(; touch new
      for level in $(seq $depth); do id=$(for n in $(seq 10); do printf '%s %s\t%s\n' "$kind" $id $n; done | git mktree); kind='040000 tree'; done
      git update-ref HEAD $(git commit-tree -p HEAD -m Bomb $id))"));
    EXPECT_THAT(refusal(), HasSubstr("(Bomb): " + said));
    space.ok("lane discard a --force");
  }
}

TEST_P(PrivateGit, WorkOnAnotherBranchOrInTheStashIsNamedAndNotThrownAway) {
  space.ok("git switch -qc mine; git commit -q --allow-empty -m Mine; git switch -q main");
  const auto ran = space.sh(
      run(R"(git rev-parse -q --verify mine; git switch -qc topic; echo x >>numbers; git commit -qam Topic
      git switch -q main; echo y >>README.md; git stash -q)"));
  EXPECT_THAT(ran.err, ::testing::ContainsRegex("other work in: (topic, stash|stash, topic);"));
  EXPECT_THAT(space.sh("lane discard a").err, HasSubstr("has not landed"));
  EXPECT_EQ(space.ok("lane prune --older-than 0s --json | jq -c .kept"), "[\"a\"]\n");
  space.ok(CopySpace::resume("git merge -q topic; git stash pop -q"));
  EXPECT_EQ(kept("-m Rest"), "Topic\nnumbers\nRest\nREADME.md\n");
  space.ok("lane discard a");

  EXPECT_THAT(space.sh(run("echo x >>numbers; git commit -qam Work; git checkout -q HEAD~ -- .")), Exits(2));
  EXPECT_THAT(space.sh("lane discard a").err, HasSubstr("has not landed, in: HEAD"));
}

TEST_P(PrivateGit, APlantedConfigRunsNothingOnTheHost) {
  const auto canary = space.root() + "/ran";
  space.ok(run(concat(
      "echo x >>numbers; git commit -qam Work; for key in core.fsmonitor core.pager filter.x.clean "
      "core.alternateRefsCommand uploadpack.packObjectsHook; do git config $key 'touch ",
      canary, "; false'; done; echo '* filter=x' >.git/info/attributes; echo /etc >.git/commondir.new")));
  space.sh("cd $(lane path a); git status; git log");
  space.ok(
      "echo y >>README.md; git commit -qam Mine; lane resume a --refresh -- true; lane report a; lane apply "
      "a --only numbers;"
      "lane commit a --keep-commits; cp -r ../state/lanes/a/copy/git/* ../planted; lane discard a --force");
  EXPECT_FALSE(space.exists(canary));
  space.sh("git --git-dir ../planted --work-tree . update-index --refresh");
  EXPECT_TRUE(space.exists(canary));
}

TEST_P(PrivateGit, ARefreshRebasesItsCommits) {
  space.ok(run("echo lane >>numbers; git commit -qam Work; git branch side; touch loose"));
  space.ok(
      "sed -i '1s/.*/mine/' numbers; git commit -q --amend -am Mine; git reflog expire --expire=now --all; "
      "git gc -q --prune=now");
  EXPECT_EQ(space.ok(CopySpace::resume("git log -2 --format=%s; git status -s; git log -2 --format=%s side",
                                       "--refresh")),
            "Work\nMine\n?? loose\nWork\nNumbers\n");
  EXPECT_EQ(kept("-m Rest"), "Work\nnumbers\nRest\nloose\n");
}

TEST_P(PrivateGit, CommitsThatDoNotRebaseStayOnABranch) {
  space.ok(run("sed -i '1s/.*/lane/' numbers; git commit -qam Work") +
           "; sed -i '1s/.*/mine/' numbers; git commit -qam Mine");
  const auto ran = space.sh(
      CopySpace::resume("git log -1 --format=%s; git log -1 --format=%s --branches='before-*'; git status -s",
                        "--refresh --markers"));
  EXPECT_THAT(ran.err, HasSubstr("do not rebase"));
  EXPECT_EQ(ran.out, "Mine\nWork\n M numbers\n");
}

TEST_P(PrivateGit, ARepositoryWithNoCommitCanHaveItsFirst) {
  space.ok("git init -q -b main ../new; cd ../new; " + run("touch a; git add a; git commit -qm First"));
  EXPECT_EQ(space.ok("cd ../new; lane commit a --keep-commits >&2; git log --format=%s lane/a"), "First\n");
}

}  // namespace
}  // namespace lanekeep::test
