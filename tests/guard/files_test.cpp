#include "tests/guard/guarded.hpp"

namespace lanekeep::test {
namespace {

using Files = InRepository;
FOR_EACH_USER(Files);

TEST_P(Files, WorkTreeAndScratchAreWritableAndOnlyTheWorkTreeIsKept) {
  const auto name = name_of(space.root()) + "-note";
  const auto places =
      concat("for place in \"$HOME\" \"$TMPDIR\" /tmp /var/tmp /dev/shm; do f=$place/", name, "; ");
  in_lane("echo kept >new; " + places + "echo x >$f; done");
  EXPECT_EQ(space.read("new"), "kept\n");
  EXPECT_THAT(space.sh(places + "test ! -e $f || exit 1; done"), Exits(0));
  in_lane(places + "test ! -e $f; done");
}

TEST_P(Files, NothingElseIsWritable) {
  space.write("../shown/file", "x");
  for (const char* script :
       {"echo y >../shown/file", "touch ../shown/new", "chmod 600 ../shown/file", "touch -d @1 ../shown/file",
        "truncate -s 0 ../shown/file", "rm ../shown/file"}) {
    expect_blocked(script, "--read ../shown");
  }
  EXPECT_EQ(in_lane("awk '$4 ~ /^rw/ && $3 != \"mqueue\" { print $2 }' /proc/mounts | sort | xargs"),
            concat("/dev/pts /dev/shm /lane/home /proc /tmp /var/tmp ", space.repo(), '\n'));
}

TEST_P(Files, AWriteBesideTheWorkTreeFails) {
  expect_blocked("touch ../beside");
  expect_blocked("mkdir -p " + space.home() + "/new");
}

TEST_P(Files, ARepositoryNamedAsWritableKeepsItsGitFolder) {
  space.ok("git clone -q . ../other");
  in_lane("touch ../other/new; git -C ../other status -s", "--write ../other");
  expect_blocked("touch ../other/.git/new", "--write ../other");
}

TEST_P(Files, AFolderInAHomeThatIsARepositoryIsItsOwnWorkTree) {
  space.ok("cd; git init -q; mkdir project; echo canary >key");
  expect_blocked("cd " + space.home() + "/project; touch new && cat ../key", "", "cd ~/project; ");
  EXPECT_TRUE(space.exists(space.home() + "/project/new"));
}

TEST_P(Files, HomeOtherRepositoriesAndStateAreUnseen) {
  space.write(space.home() + "/.ssh/key", "canary");
  space.write(space.home() + "/.local/state/lanekeep/runs/log", "canary");
  space.ok("git clone -q . ../other; git worktree add -q ../lane2");
  for (const auto& path :
       Strings{space.home() + "/.ssh/key", space.home() + "/.local/state/lanekeep/runs/log",
               "../other/README.md", "../lane2/README.md", ".git/worktrees/lane2/index"}) {
    expect_blocked("test -e " + path);
  }
  expect_blocked("cat " + space.home() + "/.local/state/lanekeep/runs/log", "--read " + space.home());
  expect_refused("--read ~/.local/state/lanekeep/runs", "lanekeep's state");
}

TEST_P(Files, HomeAndStateAreUnseenInsideAShownFolder) {
  space.write(space.home() + "/key", "canary");
  expect_blocked("cat " + space.home() + "/key", "--read " + space.root());
  space.write("state/log", "canary");
  space.environment["LANEKEEP_HOME"] = space.repo() + "/state";
  expect_blocked("cat state/log");
  expect_blocked("mv state elsewhere");
}

TEST_P(Files, ASymlinkLeadsNowhereThatIsNotShown) {
  space.write(space.home() + "/key", "canary");
  space.ok("ln -s ~/key link; ln -s ~ node_modules");
  expect_blocked("cat link");
  expect_refused("--write node_modules", "which a lane can change");
  expect_refused("--read link", "which a lane can change");
}

TEST_P(Files, NamedPathsAreShownAsAskedAndAsSpelled) {
  space.write("../data/real/file", "x");
  space.ok("ln -s real ../data/alias; mkdir ../out");
  EXPECT_EQ(in_lane("cat ../data/alias/file; echo y >../out/new", "--read ../data/alias --write ../out"),
            "x");
  EXPECT_EQ(space.read("../out/new"), "y\n");
  expect_blocked("echo >>src/main.c", "--read src");
  expect_refused("--read ../absent", "name an existing path");
  expect_refused("--write /", "name a narrower path");
  expect_refused("--write /proc/sys", "name a narrower path");
}

TEST_P(Files, HideWorksThroughSymlinksAndLeavesNoStub) {
  space.write("config/real.env", "canary");
  space.write("private/key", "canary");
  space.ok("ln -s config/real.env .env; ln -s private secrets; find . | sort >../before");
  const auto* flags = "--hide .env --hide secrets --hide absent --hide absent/too";
  for (const char* script : {"grep canary .env", "grep canary config/real.env", "grep canary private/key",
                             "grep -r canary secrets/"}) {
    expect_blocked(script, flags);
  }
  space.ok("find . | sort | cmp - ../before");
  // A later lane would find it under its new name.
  expect_blocked("mv config moved && mv moved config", flags);
  expect_blocked("echo changed >.env", flags);
  EXPECT_THAT(contract_row("hidden", "--hide secrets"), StartsWith("enforced"));
  EXPECT_THAT(contract_row("hidden", "--hide .env"), StartsWith("partial"));
}

TEST_P(Files, LockedWritesOnlyScratchAndWhatIsNamed) {
  expect_blocked("touch new", "--profile locked");
  in_lane("touch ~/a /tmp/a node_modules/a", "--profile locked --write node_modules");
  EXPECT_TRUE(space.exists("node_modules/a"));
}

TEST_P(Files, ALockedWorkTreeUnderTmpIsNoScratch) {
  const auto tree = std::string(trim(space.ok("mktemp -d /tmp/lanekeep-test-XXXXXX")));
  EXPECT_THAT(
      space.sh(concat("cd ", tree, "; ", guarded("touch /tmp/fine && ! touch new", "--profile locked"))),
      Exits(0));
  EXPECT_THAT(space.sh(concat("cd ", tree, "; ",
                              guarded(guarded("touch $TMPDIR/fine && ! touch new", "--profile locked") +
                                      " && touch new"))),
              Exits(0));
  must(remove_tree(tree));
}

TEST_P(Files, AWorkTreeThatTheLaneCouldNotWriteIsRefused) {
  space.ok("chmod a-w .");
  expect_refused("", "could not write " + space.repo());
  EXPECT_EQ(in_lane("cat README.md", "--profile locked"), "sample\n");
}

TEST_P(Files, TheHomeAndSystemFoldersAreNoWorkTrees) {
  expect_refused("", "holds your home folder", "cd; ");
  expect_refused("", "cannot be a work tree", "cd /usr; ");
  expect_refused("", "cannot be a work tree", "cd /tmp; ");
}

TEST_P(Files, StreamsKeepTheirFilesAndPositions) {
  space.write("../input", "one\ntwo\n");
  EXPECT_EQ(space.ok("{ " + guarded("read -r line; echo \"in $line\"") + "; cat; } <../input"),
            "in one\ntwo\n");
  space.ok(guarded("echo a; echo b >>/dev/stdout") + " >>../log");
  EXPECT_EQ(space.read("../log"), "a\nb\n");
  EXPECT_EQ(space.ok(guarded("cat; echo closed") + " <&-"), "closed\n");
}

TEST(FilesOfRoot, RootReadsOnlyWhatIsPublicInEtc) {
  if (current_user() != User::kRoot) GTEST_SKIP() << "needs root";
  const Workspace space;
  install_call_refuser(space);
  // In a mount namespace of the test's own, a folder of /etc holds the canaries.
  const auto* with_canaries =
      R"(mkdir -p ../etc/closed; echo canary | tee ../etc/public ../etc/private >../etc/closed/file
      chmod 640 ../etc/private; chmod 700 ../etc/closed
      unshare -m --propagation private sh -ec 'mount --bind ../etc /etc/skel; "$@"' sh )";
  const auto* script = "grep -r canary /etc/skel 2>/dev/null | sort";
  // Without the caller's help, which a container's file system cannot give, each file is masked.
  for (const auto& wrapper :
       Strings{"", "strace -qq -o /dev/null -e trace=mount_setattr -e inject=mount_setattr:error=EINVAL "}) {
    EXPECT_EQ(space.ok(with_canaries + wrapper + guarded(script)), "/etc/skel/public:canary\n") << wrapper;
  }
  EXPECT_EQ(split(space.ok(concat(with_canaries, "sh -c ", shell_quote(script))), '\n').size(), 3U);
}

TEST(FilesOfRoot, RootCannotWriteTheMachinesSettings) {
  if (current_user() != User::kRoot) GTEST_SKIP() << "needs root";
  const Workspace space;
  // Asked with access(2), so that nothing is written even if the guard fails.
  const auto* script =
      "for f in /proc/sys/kernel/core_pattern /proc/irq/default_smp_affinity; do test ! -w $f || echo $f; "
      "done";
  for (const char* profile : {"--profile standard", "--profile compat"})
    EXPECT_EQ(space.ok(guarded(script, profile)), "");
  if (path_exists("/.dockerenv") && space.ok(script).empty())
    GTEST_SKIP() << "this container keeps them from root too";
  EXPECT_THAT(space.ok(script), HasSubstr("core_pattern"));
}

TEST(FilesOfRoot, ADeviceThatIsAStreamIsOnAReadOnlyMount) {
  if (current_user() != User::kRoot) GTEST_SKIP() << "needs root";
  const Workspace space;
  const auto ask = python("import os; print(os.fstatvfs(0).f_flag & os.ST_RDONLY)");
  EXPECT_EQ(space.ok(guarded(ask) + " </dev/null"), "1\n");
  EXPECT_EQ(space.ok(ask + " </dev/null"), "0\n");
}

TEST(FilesOfRoot, AnotherUsersWorkTreeIsRefused) {
  if (current_user() != User::kRoot) GTEST_SKIP() << "needs root";
  const Workspace space;
  const auto result = space.sh("chown 4321:4321 .; lane-guard -- true");
  EXPECT_THAT(result, Exits(125));
  EXPECT_THAT(result.err, HasSubstr("run as its owner"));
}

}  // namespace
}  // namespace lanekeep::test
