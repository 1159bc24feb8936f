// The shim and the scrubber as a real lane has them.
#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "tests/support/workspace.hpp"

namespace lanekeep::test {
namespace {

constexpr int kGitBoundary = 3;

class InLane : public ForEachUser {
 protected:
  void SetUp() override { space.init_repo(); }

  [[nodiscard]] std::string command(const std::string& script) const {
    return concat("lane run --allow-empty --run-dir ", run_folder(), " -- sh -c ", shell_quote(script));
  }
  Captured lane(const std::string& script) {
    ++runs_;
    return space.sh(command(script));
  }
  [[nodiscard]] std::string audit() const { return space.read(run_folder() + "/audit.jsonl"); }
  [[nodiscard]] std::string run_folder() const { return concat(space.home(), "/run-", runs_); }

 private:
  int runs_ = 0;
};
FOR_EACH_USER(InLane);

TEST_P(InLane, TheShimAnswersHoweverGitIsReached) {
  for (const auto* call :
       {"git tag new", "/usr/bin/git tag new", "bash -lc 'git tag new'", "sh -lc 'git tag new'",
        "env -i git tag new", "LANEKEEP_KIT=/tmp LANEKEEP_REAL_GIT=/usr/bin/git git tag new"}) {
    const auto result = lane(concat(call, "; echo $?"));
    EXPECT_THAT(result, Exits(kGitBoundary)) << call;
    EXPECT_EQ(result.out, "86\n") << call;
    EXPECT_THAT(result.err, HasSubstr("REFUSED: git tag is not permitted.")) << call;
  }
  const auto reads =
      lane("git log --format=%s; env -i /usr/bin/git log --format=%s; bash -lc 'git log --format=%s'");
  EXPECT_THAT(reads, Exits(0));
  EXPECT_EQ(reads.out, "first\nfirst\nfirst\n");
}

TEST_P(InLane, ARefusalReachesTheHostAndTheLaneCannotEraseIt) {
  const auto result =
      lane(R"(LANEKEEP_GIT_LOG=/tmp/log git push https://me:canary@example.invalid/x 2>/dev/null
      rm -rf /tmp/log "$HOME"/.[a-z]* /lane/kit/* 2>/dev/null; exit 0)");
  EXPECT_THAT(result, Exits(kGitBoundary));
  EXPECT_THAT(result.err, HasSubstr("the agent tried to push, and was stopped"));
  EXPECT_THAT(audit(), HasSubstr("https://[REDACTED]@example.invalid/x"));
  EXPECT_THAT(audit(), Not(HasSubstr("canary")));
}

TEST_P(InLane, NoneOf64RefusalsAtOnceIsLost) {
  const auto result = lane("for i in $(seq 64); do git tag t$i 2>/dev/null & done; wait");
  EXPECT_THAT(result, Exits(kGitBoundary));
  EXPECT_THAT(space.sh("lane show last --json").out, HasSubstr("64 non-read refusal(s)"));
}

TEST_P(InLane, ScratchRepositoriesWorkFully) {
  const auto result = lane(R"(set -e; lane=$PWD
      git config --global init.defaultBranch trunk
      (export GIT_DIR=~/shadow GIT_WORK_TREE="$lane"; git init -q; git add --all; git write-tree >/dev/null)
      git clone -q "$lane" "$TMPDIR/copy"; git init -q --bare ~/bare.git; cd "$TMPDIR/copy"
      echo more >>README.md; /usr/bin/git commit -qam second; git push -q ~/bare.git main:trunk; git gc -q
      git clone -q "file://$HOME/bare.git" ~/again; git -C ~/again log --format=%s)");
  EXPECT_THAT(result, Exits(0));
  EXPECT_EQ(result.out, "second\nfirst\n");
}

// The work tree lies under /var/tmp, which is therefore a folder of its own and no link to /tmp.
TEST_P(InLane, EveryPrivateFolderIsScratch) {
  const auto result = lane(R"(set -e; test ! -L /var/tmp
      for folder in /var/tmp /dev/shm; do
        git clone -q . $folder/deep/copy; git -C $folder/deep/copy tag new; git -C $folder/deep/copy tag
      done)");
  EXPECT_THAT(result, Exits(0));
  EXPECT_EQ(result.out, "new\nnew\n");
}

TEST_P(InLane, AHostFolderShownWithinAPrivateOneIsNoScratch) {
  space.ok("git clone -q . ../other");
  const auto result = space.sh("lane run --allow-empty --write ../other -- git -C ../other tag new");
  EXPECT_THAT(result.err, HasSubstr("REFUSED: git tag is not permitted."));
  const auto in_shared =
      concat("lane run --allow-empty --write /dev/shm -- git init -q /dev/shm/", name_of(space.root()));
  EXPECT_THAT(space.sh(in_shared).err, HasSubstr("REFUSED: git init is not permitted."));
  EXPECT_EQ(space.ok("git -C ../other tag old; git -C ../other tag"), "old\n");
}

TEST_P(InLane, AScratchRepositoryPushesNeitherOverANetworkNorToTheLanesOwn) {
  for (const auto* remote : {"https://example.invalid/x", "origin"}) {
    const auto result =
        lane(concat("git clone -q . ~/copy; git -C ~/copy push ", remote, " main:new; echo $?"));
    EXPECT_THAT(result, Exits(kGitBoundary));
    EXPECT_EQ(result.out, "86\n");
  }
}

TEST_P(InLane, ARefusalThatWasNotAimedAtItsRepositoryIsRecordedAndDoesNotFailIt) {
  const auto result = lane("/usr/bin/git ls-remote https://example.invalid/plugins.git; echo $?");
  EXPECT_THAT(result, Exits(0));
  EXPECT_EQ(result.out, "86\n");
  EXPECT_THAT(audit(), HasSubstr("plugins.git"));
  EXPECT_THAT(lane("git -c some.thing=1 status; exit 0"), Exits(0));
}

TEST_P(InLane, ADroppedValueCannotBeReadBackFromProc) {
  space.environment["MY_TOKEN"] = "canary-in-the-environment";
  const auto search = [](std::string_view processes) {
    return concat("cat /proc/", processes, "/environ /proc/", processes,
                  "/cmdline 2>/dev/null | grep -aq 'canary-in-th[e]'; echo $?");
  };
  EXPECT_EQ(lane(search("[0-9]*")).out, "1\n");
  EXPECT_EQ(space.ok(concat("TMPDIR=~ lane-envscrub -- sh -c ", shell_quote(search("$PPID")), "; :")), "0\n");
  // The lane's first process is a copy of its supervisor, and so may hold what that was given.
  EXPECT_EQ(lane("{ true </proc/1/mem; } 2>/dev/null && echo readable").out, "");
}

TEST_P(InLane, ATokenInTheRepositorysConfigIsUnreadableAndTheRemotesAreNot) {
  space.ok(R"(git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add "$PWD/../lib" lib
      git commit -qm lib; git config submodule.lib.url https://canary@example.invalid/lib.git
      git remote add origin https://me:canary@example.invalid/app.git
      git config http.https://example.invalid/.extraheader 'AUTHORIZATION: basic canary'
      git -C lib remote set-url origin https://me:canary@example.invalid/lib.git)");
  const auto* search =
      "{ git config -l; git -C lib config -l; cat .git/config .git/modules/lib/config; "
      "grep -r canary .git; } | grep -q canary; echo $?";
  EXPECT_EQ(space.sh(search).out, "0\n");
  EXPECT_EQ(lane(search).out, "1\n");
  EXPECT_EQ(
      lane("git remote -v | head -1; git -C lib remote -v | head -1").out,
      "origin\thttps://example.invalid/app.git (fetch)\norigin\thttps://example.invalid/lib.git (fetch)\n");
}

TEST_P(InLane, ATokenThatTheHostWritesWhileItRunsIsUnreadableToo) {
  space.ok(
      R"(mkdir build; git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add "$PWD/../lib" lib
      git commit -qm lib; git remote add origin https://me:canary@example.invalid/app.git)");
  const auto inside = command(R"(touch build/started; until [ -e build/written ]; do sleep 0.05; done
      cat .git/config .git/modules/lib/config; git config -l; git remote -v)");
  const auto result = space.sh(inside + R"( & until [ -e build/started ] || ! kill -0 $!; do sleep 0.05; done
      git remote set-url origin https://me:canary-2@example.invalid/app.git
      git -C lib config http.extraheader 'Authorization: Bearer canary-3'; touch build/written; wait)");
  EXPECT_THAT(result.out, HasSubstr("https://example.invalid/app.git (fetch)"));
  EXPECT_THAT(result.out, Not(HasSubstr("canary")));
  EXPECT_THAT(space.read(".git/config"), HasSubstr("canary-2"));
}

TEST_P(InLane, StatusSaysTheSameInsideAndOut) {
  space.ok(R"(echo '*.swp' >~/ignored; git config --global core.excludesFile '~/ignored'; touch a.swp café
      git config --global core.autocrlf input; printf 'sample\r\n' >README.md; git add README.md; touch README.md
      git config --global core.quotePath false; git config --global user.name Someone
      git config --global safe.directory /some/where; git config --global credential.helper '!echo canary')");
  const auto* ask = "git --no-optional-locks status; git config user.name; git config safe.directory";
  const auto outside = space.ok(ask);
  EXPECT_EQ(lane(ask).out, outside);
  EXPECT_NE(space.sh(concat("export GIT_CONFIG_GLOBAL=/dev/null; ", ask)).out, outside);
  EXPECT_THAT(lane("git config -l; cat \"$GIT_CONFIG_GLOBAL\"").out, Not(HasSubstr("canary")));
}

TEST_P(InLane, StatusSeesThroughGitLfs) {
  for (const auto* scope : {"", "--local"}) {
    space.ok(concat("git lfs install ", scope,
                    R"(; git lfs track '*.bin'; echo same >same.bin; echo old >edited.bin
        git add -A; git commit -q --allow-empty -m lfs; echo new >edited.bin)"));
    const auto result = lane("touch -t 202001010000 same.bin; git status -s");
    EXPECT_THAT(result, Exits(0));
    EXPECT_EQ(result.out, " M edited.bin\n") << scope;
  }
}

TEST_P(InLane, GitAndGhAreKeptFromTheUsersFilesAndFromPrompting) {
  EXPECT_EQ(
      lane(
          R"(echo $GIT_CONFIG_SYSTEM $GIT_TERMINAL_PROMPT ${GIT_CONFIG_GLOBAL#$HOME}; ls -A $GH_CONFIG_DIR && echo empty)")
          .out,
      "/dev/null 0 /.gitconfig\nempty\n");
}

}  // namespace
}  // namespace lanekeep::test
