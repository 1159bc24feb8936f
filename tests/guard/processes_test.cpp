#include <sys/syscall.h>

#include <csignal>

#include "guard/kernel/features.hpp"
#include "tests/guard/guarded.hpp"
#include "tests/support/canary.hpp"

namespace lanekeep::test {
namespace {

using Processes = InRepository;
FOR_EACH_USER(Processes);

TEST_P(Processes, NoHostProcessIsSeenOrSignalled) {
  const auto sleeper = must(spawn(space.shell("exec sleep 600")));
  expect_blocked(concat("test -e /proc/", sleeper.pid()));
  expect_blocked(concat("kill -0 ", sleeper.pid()));
  EXPECT_EQ(in_lane("exec ps -e -o comm="), "lane-init\nps\n");
}

TEST_P(Processes, ASignalToTheCommandsGroupStaysInTheLane) {
  EXPECT_EQ(space.ok("trap 'echo hit' USR1; " + guarded("trap '' USR1; kill -USR1 0")), "");
  EXPECT_EQ(space.ok("trap 'echo hit' USR1; sh -c \"trap '' USR1; kill -USR1 0\""), "hit\n");
}

TEST_P(Processes, TheHostsSharedMemoryIsUnseen) {
  const auto id = std::string(trim(space.ok("ipcmk -M 4096 | grep -o '[0-9]*$'")));
  expect_blocked("ipcs -m -i " + id + " | grep -q bytes");
  space.ok("ipcrm -m " + id);
}

TEST_P(Processes, TheHostsLoopbackIsOutOfReach) {
  const Canary canary;
  expect_blocked(canary.visit_command());
  EXPECT_EQ(canary.visits(), 1);
  EXPECT_EQ(in_lane("grep : /proc/net/dev /proc/1/net/dev | grep -vc ' lo:' || true"), "0\n");
}

TEST_P(Processes, NoHostSocketIsReachedByPathOrName) {
  space.ok("mkdir ../shown");
  for (const auto& address :
       {space.home() + "/agent", "@" + space.root(), space.repo() + "/daemon", space.root() + "/shown/bus"}) {
    const auto server = serve_socket(address);
    expect_blocked(visit_socket(address), "--read ../shown");
    expect_blocked(visit_socket(address), "--read ../shown --profile compat");
    expect_blocked(visit_socket(address), "--read ../shown", with_landlock_abi(guard::kLandlockRenames));
  }
  expect_refused("--write ~/agent", "no host socket");
}

TEST_P(Processes, ASocketThatTheHostMakesLaterIsAsTheContractSays) {
  const bool promised = contract_row("sockets").starts_with("enforced");
  auto lane = must(spawn(space.shell("exec " + guarded("touch ready; until [ -e go ]; do sleep 0.02; done; " +
                                                       visit_socket("late") + " 2>/dev/null"))));
  wait_until([&] { return space.exists("ready"); });
  const auto server = serve_socket("late");
  space.write("go", "");
  EXPECT_EQ(must(lane.wait()), promised ? 1 : 0);
  EXPECT_THAT(contract_row("sockets", "", with_landlock_abi(guard::kLandlockRenames)), StartsWith("partial"));
}

// A lock is held for as long as any process that inherited it lives.
constexpr const char* kHoldLock = "exec 9>lock; flock 9; setsid sleep 600 >/dev/null 2>&1 & ";

TEST_P(Processes, NothingOutlivesTheCommand) {
  in_lane(concat(kHoldLock, "true"));
  EXPECT_THAT(space.sh("flock -n lock true"), Exits(0));
  EXPECT_THAT(space.sh(concat("(", kHoldLock,
                              "echo $! >pid); flock -n lock true; held=$?; kill $(cat pid); exit $held")),
              Exits(1));
}

TEST_P(Processes, NothingOutlivesAGuardThatIsKilled) {
  install_call_refuser(space);
  for (const auto& wrapper : {std::string(), refusing_calls("clone=EPERM:0x10000000")}) {
    space.ok("rm -f ready");
    auto lane = must(
        spawn(space.shell(concat("exec 2>/dev/null; exec ", wrapper,
                                 guarded(concat(kHoldLock, "touch ready; sleep 600"), "--best-effort")))));
    wait_until([&] { return space.exists("ready"); });
    EXPECT_THAT(space.sh("flock -n lock true"), Exits(1));
    lane.signal(SIGKILL);
    EXPECT_THAT(space.sh("flock -w 60 lock true"), Exits(0));
  }
}

TEST_P(Processes, SignalsReachTheCommandAndItsStatusComesBack) {
  for (const int number : {SIGTERM, SIGINT, SIGHUP, SIGUSR1}) {
    space.ok("rm -f ready");
    auto lane = must(spawn(space.shell(
        "exec " + guarded(concat("trap 'exit 7' ", number, "; touch ready; while :; do sleep 0.02; done")))));
    wait_until([&] { return space.exists("ready"); });
    lane.signal(number);
    EXPECT_EQ(must(lane.wait()), 7);
  }
  EXPECT_THAT(space.sh(guarded("kill -KILL $$")), Exits(137));
  EXPECT_THAT(space.sh(guarded("kill -KILL 1; kill -STOP 1; exit 3")), Exits(3));
}

TEST_P(Processes, ACommandThatCannotRunEndsAsInAShell) {
  space.ok("echo 'echo no first line' >plain; echo '#!/absent' >orphan; chmod +x plain orphan");
  const auto absent = space.sh("lane-guard -- no-such-program");
  EXPECT_THAT(absent, Exits(127));
  EXPECT_THAT(absent.err, StartsWith("lane-guard: no-such-program: command not found"));
  EXPECT_THAT(space.sh("lane-guard -- ./README.md"), Exits(126));
  EXPECT_THAT(space.sh("lane-guard -- ./orphan").err, HasSubstr("its interpreter is not found"));
  EXPECT_EQ(space.ok("lane-guard ./plain"), "no first line\n");
}

TEST_P(Processes, ThereAreNoPrivileges) {
  for (const char* flags : {"", "--profile compat"}) {
    EXPECT_EQ(in_lane("cat /proc/1/status /proc/self/status | awk '/^Cap/ { print $2 }' | sort -u", flags),
              "0000000000000000\n");
    EXPECT_EQ(in_lane("awk '/^(NoNewPrivs|Seccomp):/ { print $2 }' /proc/self/status", flags), "1\n2\n");
    EXPECT_NE(in_lane("id -u", flags), "0\n");
  }
}

TEST_P(Processes, RefusedCallsFailAsRuntimesExpect) {
  struct Call {
    long number;
    const char* arguments;
    const char* error;
  };
  for (const auto& [number, arguments, error] : {
           Call{SYS_io_uring_setup, "0, 0", "ENOSYS"},
           Call{SYS_clone3, "0, 0", "ENOSYS"},
           Call{SYS_keyctl, "-1", "ENOSYS"},
           Call{SYS_unshare, "0x10000000", "EPERM"},
           Call{SYS_userfaultfd, "1", "EPERM"},
           Call{SYS_mount, "0, 0, 0, 0, 0", "EPERM"},
           Call{SYS_ioctl, "-1, 0x5412", "EPERM"},
           Call{SYS_ioctl, "-1, 0x100005412", "EPERM"},
           Call{SYS_swapoff, "0", "ENOSYS"},
       }) {
    EXPECT_EQ(trim(in_lane(system_call(number, arguments))), error) << number;
    const auto bare = space.ok(system_call(number, arguments));
    // A kernel may be built without these.
    if (trim(bare) != "ENOSYS" || number == SYS_clone3) {
      EXPECT_NE(trim(bare), error) << "the control failed: " << number;
    }
  }
}

TEST_P(Processes, OnlyCompatAllowsANestedSandbox) {
  const auto* nested = "unshare -rmn sh -c 'mount -t tmpfs none src && test ! -e src/main.c'";
  expect_blocked(nested);
  in_lane(nested, "--profile compat");
}

TEST_P(Processes, ASandboxUnderCompatGetsAProcOfItsOwnAndNoPowerOverTheMachine) {
  // Asked with access(2), so that nothing is written even if the guard fails.
  const auto* nested =
      "unshare -rmpf --mount-proc sh -c 'echo $$; test ! -w /proc/sys/kernel/core_pattern || echo writable'";
  EXPECT_EQ(in_lane(nested, "--profile compat"), "1\n");
  EXPECT_EQ(space.ok(nested), GetParam() == User::kRoot ? "1\nwritable\n" : "1\n");
}

TEST_P(Processes, UnderCompatPrivateFilesAndPipesAreStillTheUsers) {
  space.ok("chmod -R go= . ~; mkdir -m 700 ../shown; echo seen >../shown/file; chmod 600 ../shown/file");
  EXPECT_EQ(in_lane("echo >>README.md; touch new ~/a /tmp/a; git status -s; cat ../shown/file",
                    "--profile compat --read ../shown"),
            " M README.md\n?? new\nseen\n");
  space.ok("test -O new && test -G new");
  EXPECT_EQ(space.ok(guarded("echo piped >/dev/stdout", "--profile compat") + " | cat"), "piped\n");
}

TEST(ProcessesOfRoot, WhereOwnersCannotBeMappedTheContractSaysThatNoProcIsMounted) {
  if (current_user() != User::kRoot) GTEST_SKIP() << "needs root";
  const Workspace space;
  const auto result =
      space.sh("unshare -m --propagation private sh -ec 'mount -t ramfs none .; cd \"$PWD\"; \"$@\"' sh " +
               guarded("touch new && unshare -rm true && ! unshare -rmpf --mount-proc true",
                       "--profile compat --contract"));
  EXPECT_THAT(result, Exits(0));
  EXPECT_THAT(result.err, HasSubstr("cannot mount a new /proc"));
}

#ifdef __x86_64__
TEST_P(Processes, AForeignAbiIsRefused) {
  space.write(
      "a.c",
      R"(int main(void) { long pid = 20; __asm__ volatile("int $0x80" : "+a"(pid)); return pid <= 0; })");
  if (space.sh("cc a.c -o a && ./a").status != 0) GTEST_SKIP() << "this kernel has no 32-bit calls";
  const auto result = space.sh("lane-guard -- ./a");
  EXPECT_THAT(result, Exits(128 + SIGSYS));
  EXPECT_THAT(result.err, HasSubstr("32-bit"));
}
#endif

}  // namespace
}  // namespace lanekeep::test
