// Calls that look like changes and are none, each beside a lane that tries to abuse the leniency.
#include "common/sys/quote.hpp"
#include "tests/support/workspace.hpp"

namespace lanekeep::test {
namespace {

constexpr int kOwnership = 1;
constexpr int kCrossedGit = 3;

class HonestCalls : public ::testing::Test {
 protected:
  void SetUp() override { space.init_repo(); }

  static std::string in_lane(const std::string& script) {
    return "lane run --allow-empty --own src --own .gitignore -- sh -c " + shell_quote(script);
  }

  // Returns what the script printed.
  std::string expect_passes(const std::string& script) {
    const auto ran = space.sh(in_lane("set -e\n" + script));
    EXPECT_THAT(ran, Exits(0));
    EXPECT_EQ(space.ok("lane show last --json | jq -c .refusals.calls"), "[]\n");
    return ran.out;
  }

  void expect_each_fails(const Strings& calls) {
    std::string script;
    for (const auto& call : calls)
      script += concat('(', call, ") >/dev/null; [ $? = 86 ] || echo ", shell_quote(call), '\n');
    const auto ran = space.sh(in_lane(script));
    EXPECT_THAT(ran, Exits(kCrossedGit));
    EXPECT_EQ(ran.out, "");
    EXPECT_EQ(space.ok("lane show last --json | jq .refusals.changes"), concat(calls.size(), '\n'));
  }

  Workspace space;
};

TEST_F(HonestCalls, ASettingThatIsInPlaceSucceedsAndAnyOtherIsRefused) {
  space.ok(R"(git config core.hooksPath .husky/_; git config pull.rebase yes; git remote add origin /a
      git config --add many.values a; git config --add many.values b; git config --global only.global x)");
  const auto before = space.read(".git/config");
  EXPECT_EQ(
      expect_passes(R"(git config core.hooksPath .husky/_; git -C src config --local CORE.hookspath .husky/_
      git config set core.hooksPath .husky/_; git config --replace-all core.hooksPath .husky/_
      git config --bool pull.rebase true; git config --add many.values b; git remote set-url origin /a
      git config --unset-all not.there || echo $?)"),
      "5\n");
  expect_each_fails({"git config core.hooksPath src", "git config --unset core.hooksPath",
                     "git config core.hooksPath .husky/_ pattern", "git -c a.b=false config a.b false",
                     "git config --replace-all many.values b", "git config --bool pull.rebase false",
                     "git config --rename-section core.hooksPath .husky/_", "git config only.global x",
                     "git remote set-url origin /b", "git commit", "git commit --dry-run", "git push"});
  EXPECT_EQ(space.read(".git/config"), before);
}

TEST_F(HonestCalls, SetUpThatIsDoneSucceedsAndSetUpThatIsNotIsRefused) {
  space.environment["GIT_CONFIG_NOSYSTEM"] = "1";  // Installing git-lfs sets its filter up there.
  expect_each_fails({"git lfs install --local", "git init src", "git init --bare", "git init --shared"});
  space.ok(R"(git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib lib
      git commit -qm lib; git lfs install --local)");
  expect_passes(R"(git init -q; git lfs install; git lfs install --local; git submodule init
      git submodule sync --recursive; git submodule update --init --recursive; git submodule update --depth 1 lib)");
  space.ok("git -C lib commit -q --allow-empty -m moved; git config submodule.lib.url /other");
  expect_each_fails({"git submodule update --init", "git submodule update --remote", "git submodule sync",
                     "git submodule deinit lib", "git lfs install --skip-smudge"});
  space.ok("git submodule -q deinit -f lib");
  expect_each_fails({"git submodule update --init", "git submodule init"});
}

TEST_F(HonestCalls, ARepositoryMadeInAnIgnoredFolderIsScratchInAFollowUpToo) {
  space.ok(
      "echo /named/ >>.gitignore; git commit -qam more; git clone -q . ../named; git clone -q --bare . "
      "named.git");
  space.ok("mv named.git src/named.git; echo src/named.git >.git/info/exclude");
  EXPECT_EQ(expect_passes(R"(git clone -q . build/deps/lib; git clone -q src/named.git; cd build
      git init -q --bare bare.git; cd deps/lib; git checkout -q --detach; git commit -q --allow-empty -m mine
      git push -q ../../bare.git HEAD:refs/heads/x; cd ../..; mv deps moved; git -C moved/lib tag t
      git -C bare.git log -1 --format=%s x)"),
            "mine\n");
  EXPECT_THAT(space.sh("lane resume last -- git -C build/moved/lib tag again"), Exits(0));
  EXPECT_EQ(space.ok("git -C build/moved/lib tag"), "again\nt\n");
}

TEST_F(HonestCalls, AnIgnoredFolderOpensNoWayToAnotherRepository) {
  space.ok("git clone -q . build/yours; git init -q --bare build/yours.git; echo '.*' >.git/info/exclude");
  expect_each_fails(
      {"git -C build/yours commit --allow-empty -m x", "git -C build/yours config -f .git/config a.b c",
       "git diff --output=build/yours/.git/hooks/post-checkout", "git -C build commit --allow-empty -m x",
       "git clone -q . build/new; git -C build/new push ../yours.git main",
       "git -C build/new push origin main:x", "git push build/new main:x", "git worktree add build/linked",
       "git init src/new", "git clone . other", "ln -s ../src build/door; git init build/door/new",
       "mkdir -p build/fake/.git/objects; cd build/fake; mkdir .git/refs; : >.git/HEAD; git commit"});
  EXPECT_EQ(space.ok("git -C build/yours log --format=%s; git -C build/yours.git branch"), "first\n");
}

TEST_F(HonestCalls, ANewIgnoreRuleHidesNothingFromTheVerdict) {
  const auto cloned = space.sh(in_lane("echo /src/new/ >>.gitignore; git clone -q . src/new"));
  EXPECT_THAT(cloned, Exits(kCrossedGit));
  EXPECT_THAT(cloned.err, HasSubstr("src/new"));
  EXPECT_THAT(space.sh(in_lane("echo /x.tar >>.gitignore; git archive -o x.tar HEAD")), Exits(kOwnership));
}

TEST_F(HonestCalls, WhatWritesOnlyToScratchPasses) {
  space.ok("mkdir build");
  const auto tree = space.ok("git rev-parse HEAD^{tree}");
  EXPECT_EQ(
      expect_passes(R"(T=$TMPDIR; git show --output=$T/a; git log --output $T/b; git archive -o $T/c HEAD
      git format-patch -q -1 --root -o $T/d; git bundle create -q $T/e HEAD; git archive -o build/f HEAD
      git checkout-index -a --prefix=$T/g/; GIT_TRACE=$T/h git status >/dev/null; git bundle create -q - HEAD >$T/i
      for file in $T/a $T/b $T/c $T/d/0001* $T/e build/f $T/g/README.md $T/h $T/i; do test -s $file; done
      echo one >$T/x; echo one >$T/y; echo two >$T/z; git merge-file $T/x $T/y $T/z; cat $T/x
      mkdir build/dep; echo one >build/dep/y; printf '%s\n' '--- a/y' '+++ b/y' '@@ -1 +1 @@' -one +three >$T/p
      git -C build/dep apply $T/p; cat build/dep/y
      export GIT_INDEX_FILE=$T/index; git read-tree HEAD; mkdir $T/objects
      export GIT_OBJECT_DIRECTORY=$T/objects GIT_ALTERNATE_OBJECT_DIRECTORIES=$PWD/.git/objects
      git add -A; git write-tree)"),
      "two\nthree\n" + tree);
}

TEST_F(HonestCalls, AnOutputInScratchExcusesNothingElse) {
  space.ok("mkdir build; echo yours >build/kept; git config alias.last-modified '!touch src/ran'");
  expect_each_fails({"git show --output=src/x",
                     "git show --output=/tmp/a --output=README.md",
                     "git show --output=build/kept",
                     "ln -s $PWD/src /tmp/door; git show --output=/tmp/door/x",
                     "ln -s $PWD/src/x /tmp/x; git show --output=/tmp/x",
                     "git format-patch -1",
                     "git format-patch -1 -o /tmp/../$PWD",
                     "git archive -o /tmp/a --remote=. HEAD",
                     "git -c diff.external=touch diff --output=/tmp/a",
                     "git last-modified --output=/tmp/a",
                     "git stash push --output=/tmp/a",
                     "git reflog expire --all --output=/tmp/a",
                     "git commit --output=/tmp/a",
                     "git bundle create src/x HEAD",
                     "git checkout-index -u -a --prefix=/tmp/",
                     "git checkout-index -a -f",
                     "GIT_INDEX_FILE=/tmp/i git add .",
                     "GIT_INDEX_FILE=/tmp/i git read-tree --reset -u HEAD",
                     "GIT_INDEX_FILE=/tmp/i GIT_OBJECT_DIRECTORY=/tmp git commit -m x",
                     "GIT_TRACE=$PWD/src/x git status",
                     "git apply /tmp/p",
                     "mkdir build/new; git -C build/new apply --cached /tmp/p"});
  EXPECT_EQ(space.ok("git status --short; cat build/kept"), "yours\n");
}

TEST_F(HonestCalls, ACommandThatDoesNotExistGetsGitsAnswerAndNoGuessIsRun) {
  EXPECT_EQ(expect_passes(R"(git absent-addon version 2>&1 || echo $?
      git config --global help.autocorrect immediate; git comit --allow-empty -m x 2>/dev/null || echo $?)"),
            space.sh("git absent-addon version 2>&1; echo $?").out + "1\n");
  space.ok(
      "mkdir -p build/git-sub; printf '#!/bin/sh\\ntouch src/ran' >build/git-addon; chmod +x "
      "build/git-addon");
  expect_each_fails({"PATH=$PWD/build:$PATH git addon", "git --exec-path=build addon",
                     "git -C build sub/../git-addon", "git -c 'alias.x=!touch src/ran' x",
                     "git -c alias.x=commit x", "git merge-ours"});
  EXPECT_FALSE(space.exists("src/ran"));
}

// In a mount namespace of the test's own, git's helpers are laid out as on Fedora.
TEST_F(HonestCalls, HelpersThatAreSymlinksToGitDoNotMeetTheShim) {
  space.ok(
      R"(git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm lib
      cp -a $(/usr/bin/git --exec-path) ../helpers; ln -sf /usr/bin/git ../helpers/git)");
  space.write("../lane.sh",
              "mount --bind ../helpers \"$(/usr/bin/git --exec-path)\" && " +
                  in_lane(R"(set -e; git clone -q "file://$PWD" /tmp/copy; git submodule status >/dev/null
      git -C /tmp/copy gc -q; git -C /tmp/copy log -1 --format=%s; git tag new || echo $?)"));
  const auto ran = space.sh("unshare -rm sh ../lane.sh");
  EXPECT_THAT(ran, Exits(kCrossedGit));
  EXPECT_EQ(ran.out, "lib\n86\n") << ran.err;
  EXPECT_EQ(space.ok("lane show last --json | jq -c '[.refusals.calls[].argv]'"), "[[\"tag\",\"new\"]]\n");
}

}  // namespace
}  // namespace lanekeep::test
