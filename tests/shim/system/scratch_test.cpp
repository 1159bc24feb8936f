// Whose repository a call is aimed at. The shim gets a lane's card here but no guard, so nothing but the
// shim stands between these calls and the repository, which lies inside the lane's TMPDIR.
#include "common/wire/lane_card.hpp"
#include "tests/shim/system/shim_space.hpp"
#include "tests/support/canary.hpp"

namespace lanekeep::test {
namespace {

class Scratch : public WithShim {
 protected:
  void SetUp() override {
    WithShim::SetUp();
    if (IsSkipped() || HasFailure()) return;
    const auto git_folder = space.repo() + "/.git";
    space.write("../kit/card", wire::encode(wire::LaneCard{.real_git = real,
                                                           .worktree = space.repo(),
                                                           .git_folder = git_folder,
                                                           .common_folder = git_folder,
                                                           .home = space.home(),
                                                           .temp = space.root()}));
    space.environment[wire::kToolsVariable] = space.root() + "/kit";
    space.environment["LANE"] = space.repo();
    space.environment["OUTSIDE"] = outside.repo();
    space.environment["LANEKEEP_REAL_GIT"] = "/no/such/git";
    space.ok("git clone -q . ~/copy; git init -q --bare ~/bare.git");
  }

  void expect_refused(std::initializer_list<std::string> scripts, bool elsewhere) {
    for (const auto& script : scripts) {
      ASSERT_THAT(space.sh(script), Exits(86)) << script;
      EXPECT_EQ(logged().back().elsewhere, elsewhere) << script;
    }
  }

  Workspace outside;
};
FOR_EACH_GIT(Scratch);

TEST_P(Scratch, ARepositoryUnderHomeOrTempWorksFully) {
  EXPECT_EQ(space.ok(R"(git init -q -b main ../new; cd ../new; echo x >x; git add x; git commit -qm one
      git -c 'alias.save=!git tag saved' save; git checkout -qb topic; git worktree add -q ~/linked main
      git -C ~/linked commit -q --allow-empty -m two; git rebase -q main; git gc -q
      git remote add up ~/bare; git push -qu up topic; git push -q; git push -q "file://$HOME/bare.git" main
      git fetch -q "$LANE" main:lane; git ls-remote up >/dev/null; cd "$LANE"; git ls-remote ~/bare.git >/dev/null
      git -C ~/bare.git log --format=%s topic)"),
            "two\none\n");
  EXPECT_THAT(logged(), IsEmpty());
}

TEST_P(Scratch, TheGitFolderDecidesAndNotTheWorkingFolder) {
  space.ok(R"(export GIT_WORK_TREE="$LANE"; GIT_DIR=~/shadow git init -q
      echo "$LANE/.git/objects" >~/shadow/objects/info/alternates
      git --git-dir ~/shadow config core.autocrlf false; git --git-dir="$HOME/shadow" add --all
      export GIT_DIR=~/shadow; git commit-tree -m snapshot $(git write-tree))");
  expect_refused({"cd ~/copy; git -C \"$LANE\" tag x", "cd ~/copy; GIT_DIR=$LANE/.git git tag x",
                  "cd ~/copy; git --git-dir=../../repo/.git tag x", "cd .git; git --bare tag x",
                  "GIT_INDEX_FILE=~/index git add ."},
                 false);
}

TEST_P(Scratch, NoDisguiseMakesTheLanesRepositoryScratch) {
  space.ok(R"($REAL worktree add -q ~/linked; mkdir ~/link ~/file src/.git; ln -s "$LANE/.git" ~/link/.git
      echo "gitdir: $LANE/.git" >~/file/.git; ln -s "$LANE" ~/door)");
  expect_refused(
      {"git -C ~/linked tag x", "git -C ~/link tag x", "git -C ~/file tag x", "git -C ~/door/src tag x",
       "GIT_COMMON_DIR=$LANE/.git git -C ~/copy tag x", "GIT_INDEX_FILE=$LANE/.git/index git -C ~/copy add .",
       "GIT_OBJECT_DIRECTORY=$LANE/.git/objects git -C ~/copy gc", "git init --shared",
       "git init --shared ~/door", "git init --shared ~/file", "git init --separate-git-dir ~/moved",
       "git init --template ~/x", "git clone ~/copy", "git clone ~/copy ~/door/x",
       "git -C ~/copy config -f \"$LANE/.git/config\" a.b c", "git -C ~/copy receive-pack \"$LANE\"",
       "git worktree add ~/another", "cd ~/copy; git --frobnicate x tag y"},
      false);
}

TEST_P(Scratch, ASubmoduleIsTheLanesToo) {
  space.ok("$REAL -c protocol.file.allow=always submodule -q add ~/copy lib");
  expect_refused({"git -C lib tag x"}, false);
}

TEST_P(Scratch, APushGoesOnlyToAnotherScratchRepository) {
  const Canary server;
  const auto url = concat("git://127.0.0.1:", server.port(), "/x");
  space.environment["URL"] = url;
  space.ok(
      R"(cd ~/copy; git remote add net $URL; git remote add both ~/bare.git; git remote set-url --push both $URL
      git remote add rewritten ~/elsewhere; git config url.$URL.pushInsteadOf ~/elsewhere; git config alias.up 'push net')");
  expect_refused({"git -C ~/copy push $URL main", "git -C ~/copy push net", "git -C ~/copy push both",
                  "git -C ~/copy up", "git -C ~/copy push rewritten", "git -C ~/copy push --repo=net",
                  "git -C ~/copy push -o ~/bare.git net", "git -C ~/copy -c remote.pushDefault=net push",
                  "git -C ~/copy send-pack $URL main", "git -C ~/copy push origin main:x",
                  "git -C ~/copy push", "git -C ~/copy push \"$OUTSIDE\"", "git push ~/bare.git main"},
                 false);
  EXPECT_EQ(server.visits(), 0);
  EXPECT_THAT(space.sh("$REAL -C ~/copy push net main"), Not(Exits(0)));
  EXPECT_EQ(server.visits(), 1);
  EXPECT_THAT(space.sh("git -C ~/copy fetch net"), Not(Exits(86)));
  EXPECT_EQ(server.visits(), 2);
}

TEST_P(Scratch, ARefusalAimedAtAnotherRepositoryIsMarkedSo) {
  outside.init_repo();
  expect_refused({"git -C \"$OUTSIDE\" commit", "git ls-remote https://example.invalid/plugins.git",
                  "cd /; git ls-remote git@example.invalid:plugins", "git init \"$OUTSIDE/new\"",
                  "git config --system a.b c"},
                 true);
  expect_refused({"git ls-remote origin", "git fetch https://example.invalid/x", "git commit"}, false);
}

TEST_P(Scratch, TheLanesOwnGlobalConfigIsWritable) {
  EXPECT_EQ(space.ok("git config --global user.name Lane; git config user.name"), "Lane\n");
  expect_refused({"git config user.name Lane", "GIT_CONFIG_GLOBAL=.git/config git config --global a.b c"},
                 false);
}

TEST_P(Scratch, APartialCloneThereCanFetchWhatItLacks) {
  EXPECT_EQ(space.ok(R"(git -C ~/copy config uploadpack.allowFilter true
      git clone -q --no-checkout --filter=blob:none "file://$HOME/copy" ~/partial; git -C ~/partial show HEAD:README.md)"),
            "sample\n");
}

}  // namespace
}  // namespace lanekeep::test
