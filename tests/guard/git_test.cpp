#include "tests/guard/guarded.hpp"

namespace lanekeep::test {
namespace {

class Git : public InRepository {
 protected:
  // libs/sub, which has inner/ as a submodule of its own.
  void add_submodules() {
    space.ok(R"(top=${PWD%/*}; add() { git -c protocol.file.allow=always submodule -q "$@"; }
      git clone -q . ../inner; git clone -q . ../sub; (cd ../sub; add add $top/inner inner; git commit -qm inner)
      add add $top/sub libs/sub; add update --init --recursive; git commit -qm sub)");
  }

  void expect_read_only(const std::string& folder, std::string_view flags = "") {
    for (const char* script :
         {"echo >>$g/config", "touch $g/HEAD", "touch $g/new", "mkdir $g/objects/zz",
          "touch $g/refs/heads/new.lock", "chmod 700 $g/objects", "mv $g $g.moved && mv $g.moved $g",
          "ln -f $g/HEAD link", "ln -f $(find $g/objects -type f | head -n 1) link"}) {
      expect_blocked(concat("g=", folder, "; ", script), flags);
    }
  }
};
FOR_EACH_USER(Git);

TEST_P(Git, FolderIsReadOnlyInEveryProfile) {
  expect_read_only(".git");
  space.ok("rm -r .git/new .git/objects/zz .git/refs/heads/new.lock");
  expect_read_only(".git", "--profile compat");
  expect_blocked("git commit -q --allow-empty -m second");
  expect_refused("--write .git/refs", "in a git folder");
  expect_refused("--write .git/hooks/new", ".git/hooks/new");
  EXPECT_FALSE(space.exists(".git/hooks/new"));
}

TEST_P(Git, ALinkedWorkTreeCannotChangeEitherFolderOrItsPointer) {
  space.ok("git worktree add -q ../linked");
  const std::string enter = "cd ../linked; ";
  for (const char* script :
       {"touch ../repo/.git/worktrees/linked/HEAD", "touch ../repo/.git/refs/new", "touch .git",
        "mv .git x && mv x .git", "cat ../repo/README.md", "git commit -q --allow-empty -m x"}) {
    expect_blocked(enter + script, "", enter);
  }
  EXPECT_EQ(space.ok(enter + guarded("git status -sb")), "## linked\n");
}

TEST_P(Git, ASymlinkedGitFolderAndItsLinkAreBothHeld) {
  space.ok("mv .git ../elsewhere; ln -s ../elsewhere .git");
  EXPECT_EQ(in_lane("git log --format=%s"), "first\n");
  expect_blocked("touch .git/HEAD");
  expect_blocked("rm .git");
}

TEST_P(Git, SubmodulesAndTheFoldersAboveThemAreHeld) {
  add_submodules();
  EXPECT_EQ(in_lane("git status -s; git submodule status --recursive"),
            space.ok("git submodule status --recursive"));
  expect_read_only(".git/modules/libs/sub/modules/inner");
  // An earlier lane may have emptied .gitmodules.
  space.ok(": >.gitmodules; : >libs/sub/.gitmodules");
  for (const char* flags : {"", "--profile compat"}) {
    for (const char* script :
         {"touch libs/sub/.git", "touch libs/sub/inner/.git", "mv libs/sub libs/x && mv libs/x libs/sub",
          "mv libs x && mv x libs", "git -C libs/sub commit -q --allow-empty -m x"}) {
      expect_blocked(script, flags);
    }
  }
}

TEST_P(Git, FilesStillMoveInAndOutOfTheFoldersAboveASubmodule) {
  add_submodules();
  in_lane(
      python("import os; os.rename('README.md', 'libs/sub/a'); os.rename('libs/sub/a', 'libs/a'); "
             "os.link('libs/a', 'b')"));
  EXPECT_EQ(space.read("b"), "sample\n");
}

TEST_P(Git, ASubmoduleWithItsOwnGitFolderIsHeld) {
  space.ok(
      "git clone -q . vendor/old; git submodule -q add ./vendor/old vendor/old; test -d vendor/old/.git");
  EXPECT_EQ(in_lane("git -C vendor/old log --format=%s"), "first\n");
  expect_read_only("vendor/old/.git");
}

TEST_P(Git, AGitFolderThatALanePlantedLeadsNowhere) {
  space.write(space.home() + "/settings", "[any]\nvalue = canary\n");
  space.ok("git clone -q . ../other");
  in_lane(
      concat("mkdir -p x/.git/objects/info; cd x/.git; touch HEAD; printf '[submodule \"x\"]\\npath = x\\n' "
             ">../../.gitmodules; ln -s ",
             space.home(), " refs; ln -s ", space.home(), " logs; printf '[include]\\npath = ", space.home(),
             "/settings\\n' >config; echo ", space.root(), "/other/.git/objects >objects/info/alternates"));
  EXPECT_EQ(in_lane("grep -Rs canary x || true; test ! -e ../other"), "");
  EXPECT_THAT(space.ok("grep -Rs canary x/.git/refs/"), HasSubstr("canary"));
}

TEST_P(Git, ARepositoryThatALaneMadeInAPlainFolderDoesNotShowTheHome) {
  space.write(space.home() + "/key", "canary");
  space.ok("rm -rf .git");
  in_lane("git init -q; rm -r .git/refs; ln -s " + space.home() + " .git/refs");
  expect_blocked("cat .git/refs/key");
}

TEST_P(Git, AWritableFolderAboveCannotBeRenamed) {
  space.ok("mkdir -p ../top/middle; git clone -q . ../top/middle/tree");
  const std::string enter = "cd ../top/middle/tree; ";
  const auto top = space.root() + "/top";
  for (const char* folder : {"/middle", "/middle/tree"}) {
    expect_blocked(concat("mv ", top, folder, ' ', top, "/x && mv ", top, "/x ", top, folder),
                   "--write " + top, enter);
  }
}

TEST_P(Git, ANestedNamespaceCannotRemountOrUncoverIt) {
  EXPECT_THAT(space.sh(guarded("unshare -rm mount -t tmpfs none src", "--profile compat")), Exits(0));
  for (const char* flags : {"", "--profile compat"}) {
    for (const char* step :
         {"mount -o remount,bind,rw .git/refs", "umount -l .git", "mount --bind . src && cd src"}) {
      const auto result = space.sh(
          guarded(concat("echo started; unshare -rm sh -c '", step, " && touch .git/refs/new'"), flags));
      EXPECT_EQ(result.out, "started\n");
      EXPECT_FALSE(space.exists(".git/refs/new")) << step;
    }
  }
  // The control: a read-only mount that the same namespace made is not locked.
  space.ok("unshare -rm sh -ec 'mount --bind -o ro .git .git; umount -l .git; touch .git/refs/new'");
}

// Runs Python in a namespace that has none of the lane's mounts, with the work tree open as `tree`.
std::string from_an_empty_namespace(const std::string& code) {
  return "unshare -rm " +
         python(concat("import ctypes, os, time\nc = ctypes.CDLL(None)\ntree = os.open('.', os.O_RDONLY)\n"
                       "assert c.mount(b'none', b'/dev/shm', b'tmpfs', 0, None) == 0\nos.chdir('/dev/shm')\n"
                       "assert c.pivot_root(b'.', b'.') == 0 and c.umount2(b'.', 2) == 0\nos.fchdir(tree)\n",
                       code));
}

TEST_P(Git, ARenameFromANestedNamespaceEndsTheLaneAndIsUndone) {
  EXPECT_THAT(contract_row("git", "--profile compat"), StartsWith("partial"));
  for (const char* then : {"", "; time.sleep(600)"}) {
    const auto move =
        from_an_empty_namespace(concat("os.rename('.git', 'src/moved'); os.mkdir('.git')", then));
    const auto result = space.sh(guarded(move, "--profile compat"));
    EXPECT_THAT(result, Exits(137));
    EXPECT_THAT(result.err, HasSubstr("it was put back"));
    EXPECT_EQ(space.ok("rmdir .git.made-by-lane; git status -s; git log --format=%s"), "first\n");
    EXPECT_THAT(space.sh(guarded(move)).err, HasSubstr("Operation not permitted"));
  }
  space.ok("git worktree add -q ../linked");
  EXPECT_THAT(
      space.sh("cd ../linked; " + guarded(from_an_empty_namespace("os.unlink('.git')"), "--profile compat")),
      Exits(137));
  EXPECT_EQ(space.ok("git -C ../linked branch --show-current"), "linked\n");
  space.ok(from_an_empty_namespace("os.rename('.git', 'moved')") + "; test -d moved");  // The control.
}

TEST_P(Git, AHiddenFileThatANestedNamespaceRenamesIsPutBackOrNamed) {
  const auto rename = [&](const char* then) {
    return space.sh(guarded(from_an_empty_namespace(concat("os.rename('.env', 'shown')", then)),
                            "--profile compat --hide .env"));
  };
  space.write(".env", "made-up\n");
  EXPECT_THAT(rename(""), Exits(137));
  EXPECT_EQ(space.read(".env"), "made-up\n");
  EXPECT_FALSE(space.exists("shown"));
  EXPECT_THAT(rename("; open('.env', 'w')").err, HasSubstr("it is now at " + space.repo() + "/shown"));
}

TEST_P(Git, OneThatCannotBePutBackDoesNotSpareTheOthers) {
  space.ok("mkdir a-empty z-kept; touch z-kept/key");
  const auto result = space.sh(guarded(
      from_an_empty_namespace("os.rename('z-kept', 'shown'); os.rmdir('a-empty'); os.mkdir('a-empty')"),
      "--profile compat --hide a-empty --hide z-kept"));
  EXPECT_THAT(result.err, HasSubstr("a-empty was moved while the lane ran, and cannot be put back"));
  EXPECT_TRUE(space.exists("z-kept/key"));
  EXPECT_FALSE(space.exists("a-empty.made-by-lane"));
}

TEST_P(Git, ALaneThatMovedItHasCrossedTheBoundaryForGood) {
  space.write("../p.json", R"({"profile": "compat"})");
  const auto run = "lane approve plan ../p.json; lane run --allow-empty --policy ../p.json -- ";
  EXPECT_THAT(space.sh(run + from_an_empty_namespace("pass")), Exits(0));
  const auto moved = space.sh(run + from_an_empty_namespace("os.rename('.git', 'moved')"));
  EXPECT_THAT(moved, Exits(3));
  EXPECT_THAT(moved.err, HasSubstr("the git folder was moved"));
  EXPECT_THAT(space.sh("lane resume last -- touch new"), Exits(3));
  EXPECT_THAT(space.sh("lane amend last --waive-refusals"), Exits(125));
}

TEST_P(Git, SoHasOneThatMovedAGitFolderOfAnotherName) {
  space.ok("git init -q --separate-git-dir=store; echo store >>store/info/exclude");
  space.write("../p.json", R"({"profile": "compat"})");
  const auto run = "lane approve plan ../p.json; lane run --allow-empty --policy ../p.json -- ";
  EXPECT_THAT(space.sh(run + from_an_empty_namespace("pass")), Exits(0));
  EXPECT_THAT(space.sh(run + from_an_empty_namespace("os.rename('store', 'moved')")), Exits(3));
  EXPECT_EQ(space.ok("git log --format=%s"), "first\n");
}

TEST_P(Git, AnInheritedDescriptorIsNoWayIn) {
  const std::string open = "exec 7>>.git/description 8<.git; ";
  for (const char* script : {"echo >&7", "touch /proc/self/fd/8/new"}) {
    EXPECT_THAT(space.sh(open + guarded(script)), Fails()) << script;
    EXPECT_THAT(space.sh(concat(open, "sh -c '", script, "'")), Exits(0));
  }
  EXPECT_EQ(space.ok(open + guarded("ls /proc/$$/fd; true")), "0\n1\n2\n");
  // The lane's first process holds the real folder open, to follow the host's changes.
  for (const char* flags : {"", "--profile compat"})
    in_lane("! readlink /proc/1/fd/* /proc/1/cwd && ! strace -p 1", flags);
}

TEST_P(Git, AStreamIsNoWayIn) {
  for (const char* script : {"echo '#' >>/proc/self/fd/0", "chmod 600 /dev/stdin"}) {
    for (const char* flags : {"", "--profile compat"}) {
      EXPECT_THAT(space.sh(guarded(script, flags) + " <.git/description").err,
                  ::testing::ContainsRegex("Read-only file system|Permission denied"));
    }
    EXPECT_THAT(space.sh(concat("sh -c \"", script, "\" <.git/description")), Exits(0));
  }
  expect_refused("", "stdin is a folder", "exec <.git; ");
  expect_refused("", "in the git folder", "exec 0<>.git/HEAD; ");
}

TEST_P(Git, NoTokenIsReadableAnywhereInIt) {
  add_submodules();
  space.ok(R"sh(url=https://user:canary@example.invalid/r.git
    for tree in . libs/sub libs/sub/inner; do
      git -C $tree remote add private $url; git -C $tree config http.extraheader 'Authorization: Bearer canary'
    done
    git config extensions.worktreeConfig true; git config --worktree remote.own.url $url
    printf '%s\t\tbranch of %s\n' "$(git rev-parse HEAD)" $url >.git/FETCH_HEAD
    git update-ref -m "pull $url: Fast-forward" HEAD HEAD~1
    mkdir -p .git/remotes .git/hooks
    echo "URL: $url" | tee .git/remotes/old .git/hooks/pre-push .git/config~ >.git/config.lock)sh");
  expect_blocked("grep -rq canary .git");
  expect_blocked("git submodule foreach --recursive git config --list | grep -q canary");
  EXPECT_THAT(in_lane("git remote -v"), HasSubstr("private\thttps://example.invalid/r.git"));
  EXPECT_EQ(in_lane("git rev-parse FETCH_HEAD 'HEAD@{1}'"), space.ok("git rev-parse FETCH_HEAD 'HEAD@{1}'"));
}

TEST_P(Git, ItFollowsTheHostsCommitsAndNotItsConfig) {
  auto lane = must(spawn(space.shell("exec " + guarded(R"sh(touch ready
    until [ "$(git log -1 --format=%s 2>&1)" = second ] && [ -z "$(git status -s -uno)" ]; do sleep 0.05; done
    ! grep -r canary .git)sh",
                                                       "--timeout 100s"))));
  wait_until([&] { return space.exists("ready"); });
  space.ok(R"(git remote add private https://user:canary@example.invalid/r.git
              git checkout -qb topic; echo more >>README.md; git commit -qam second; git pack-refs --all)");
  EXPECT_EQ(must(lane.wait()), 0);
}

TEST_P(Git, ReadsSayTheSameInsideAndOut) {
  space.ok(R"(git clone -q --shared . ../borrower; cd ../borrower; git update-index --split-index
              echo /local >>.git/info/exclude; touch local; echo a >>README.md; git stash -q; git checkout -qb topic; echo b >>README.md)");
  const auto* reads =
      "git status -s; git stash list; git reflog; git diff; git rev-parse '@{-1}'; git log --all --oneline; "
      "git fsck";
  EXPECT_EQ(space.ok("cd ../borrower; " + guarded(reads)), space.ok(concat("cd ../borrower; ", reads)));
}

TEST_P(Git, StatusReadsNoFileThatHasNotChanged) {
  space.ok("touch -d '1 hour ago' README.md src/main.c; git update-index --refresh");
  const auto reads = [&](const std::string& settings) {
    return in_lane("strace -fqq -e trace=openat git " + settings +
                   " status -s 2>&1 | grep -c main.c || true");
  };
  EXPECT_EQ(reads(""), "0\n");
  if (GetParam() == User::kRoot) {
    EXPECT_NE(reads("-c core.checkStat=default"), "0\n") << "the control failed";
  }
}

TEST(GitUnreadable, WhatALaneCouldOpenAgainDoesNotHideASubmoduleFromTheGuard) {
  const Workspace space(User::kOrdinary);
  space.init_repo();
  space.ok(R"(git clone -q . libs/sub; git -c protocol.file.allow=always submodule -q add ./libs/sub libs/sub
              git commit -qm sub; mkdir .git/modules)");
  for (const std::string closed : {".gitmodules", "libs", "libs/sub", "libs/sub/.git", ".git/modules"}) {
    const auto script = concat("chmod 700 ", closed, "; touch libs/sub/.git/planted");
    space.ok("chmod 0 " + closed);
    const auto ran = space.sh(guarded(script));
    EXPECT_THAT(ran, Exits(125)) << closed;
    EXPECT_THAT(ran.err, ::testing::AllOf(HasSubstr(closed), HasSubstr("make that readable")));
    // Nothing was planted, and without the guard it is.
    space.ok(concat("chmod 700 ", closed, "; test ! -e libs/sub/.git/planted; ", script,
                    "; rm libs/sub/.git/planted"));
  }
}

TEST(GitUnreadable, AFolderThatHidesNothingStopsNoLane) {
  const Workspace space(User::kOrdinary);
  space.init_repo();
  space.ok("mkdir closed ../closed; chmod 0 closed ../closed .git/logs");
  EXPECT_EQ(
      space.ok("LANEKEEP_HOME=${PWD%/*}/closed/state " + guarded("git log --format=%s", "--read ../closed")),
      "first\n");
}

TEST(GitUnreadable, StateInAClosedFolderOfTheWorkTreeIsNotTakenForAbsent) {
  const Workspace space(User::kOrdinary);
  space.init_repo();
  space.ok("mkdir -p closed/state; echo canary >closed/state/key; chmod 0 closed");
  const auto* script = "chmod 700 closed; cat closed/state/key";
  const auto ran = space.sh("LANEKEEP_HOME=$PWD/closed/state " + guarded(script));
  EXPECT_THAT(ran, Exits(125));
  EXPECT_THAT(ran.err, HasSubstr("must be hidden"));
  EXPECT_EQ(space.ok(guarded(script)), "canary\n");
}

}  // namespace
}  // namespace lanekeep::test
