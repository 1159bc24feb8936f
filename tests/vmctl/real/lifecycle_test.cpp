// However a lane ends, its VM goes, and the error is the one that ended it.
#include <csignal>

#include "common/sys/quote.hpp"
#include "tests/vmctl/support/vm_space.hpp"

namespace lanekeep::test {
namespace {

class Lifecycle : public NeedsVm {
 protected:
  static bool has_qemu(const VmSpace& space) {
    return std::ranges::any_of(space.processes(),
                               [](const auto& line) { return contains(line, "restrict=on"); });
  }
};

TEST_F(Lifecycle, Invariant6AFailedCreateCleansUpAndGivesTheOriginalError) {
  VmSpace space;
  const std::string qemu(trim(space.ok("echo qemu-system-$(uname -m)")));
  const std::string real(trim(space.ok("command -v " + qemu)));
  space.fake(qemu,
             "case $* in *-pidfile*) echo 'out of valves' >&2; exit 1;; esac; exec " + real + " \"$@\"");
  const auto run = space.sh("lane run --vm -- true");
  EXPECT_THAT(run, Exits(125));
  EXPECT_THAT(run.err, ::testing::EndsWith("the VM did not boot: out of valves\n"));
  EXPECT_THAT(space.read(space.state() + "/failed-boot.log"), HasSubstr("qemu[stderr]: out of valves"));
  EXPECT_THAT(space.remains(), IsEmpty());
}

TEST_F(Lifecycle, ABootThatTakesTooLongIsEnded) {
  VmSpace space;
  const std::string qemu(trim(space.ok("echo qemu-system-$(uname -m)")));
  // With -S the machine never starts.
  space.fake(qemu, concat("exec ", trim(space.ok("command -v " + qemu)), " \"$@\" -S"));
  const auto run = space.sh("LANEKEEP_VM_BOOT_TIMEOUT=4s lane vm create");
  EXPECT_THAT(run, Exits(125));
  EXPECT_THAT(run.err, HasSubstr("LANEKEEP_VM_BOOT_TIMEOUT"));
  EXPECT_THAT(space.remains(), IsEmpty());
}

TEST_F(Lifecycle, ABootEndsWithTheProcessThatWasToOwnTheVm) {
  VmSpace space;
  const std::string qemu(trim(space.ok("echo qemu-system-$(uname -m)")));
  space.fake(qemu, concat("exec ", trim(space.ok("command -v " + qemu)), " \"$@\" -S"));
  auto owner = space.start("owner", "sleep 600");
  auto lane = space.start("lane", concat("lane vm create --owner ", owner.pid()));
  await("QEMU", [&] { return has_qemu(space); });
  owner.signal(SIGKILL);
  EXPECT_EQ(must(lane.wait()), 125);
  EXPECT_THAT(space.log("lane"), HasSubstr("the process that was to own the VM has ended"));
  EXPECT_THAT(space.remains(), IsEmpty());
}

TEST_F(Lifecycle, ASettingThatLimaMergedInStopsTheVmBeforeItStarts) {
  VmSpace space;
  space.fake("limactl", concat("mkdir -p $LIMA_HOME/_config; echo 'ssh: {forwardAgent: true}' ",
                               ">$LIMA_HOME/_config/override.yaml; exec ", real_limactl(), " \"$@\""));
  EXPECT_THAT(space.sh("lane vm create").err, HasSubstr("Lima set ssh/forwardAgent to true"));
  EXPECT_THAT(space.remains(), IsEmpty());
}

TEST_F(Lifecycle, AVmThatLimaStartedUnsealedIsNeverUsed) {
  VmSpace space;
  space.fake("limactl",
             concat("export QEMU_SYSTEM_X86_64='qemu-system-x86_64 -machine q35 -accel tcg' ",
                    "QEMU_SYSTEM_AARCH64='qemu-system-aarch64 -machine virt -accel tcg'; ",
                    "[ $LANEKEEP_QEMU_ACCELERATOR = tcg ] || unset QEMU_SYSTEM_X86_64 QEMU_SYSTEM_AARCH64; ",
                    "exec ", real_limactl(), " \"$@\""));
  const auto run = space.sh("lane run --vm -- echo ran");
  EXPECT_THAT(run, Exits(125));
  EXPECT_THAT(run.err, HasSubstr("not sealed (it reached the host's loopback)"));
  EXPECT_EQ(run.out, "");
  EXPECT_THAT(space.remains(), IsEmpty());
}

TEST_F(Lifecycle, CtrlCDuringTheBootLeavesNothing) {
  const VmSpace space;
  auto lane = space.start("lane", "lane run --vm -- true");
  await("QEMU", [&] { return has_qemu(space); });
  ::kill(-lane.pid(), SIGINT);
  EXPECT_EQ(must(lane.wait()), 130) << space.log("lane");
  EXPECT_THAT(space.remains(), IsEmpty());
}

TEST_F(Lifecycle, TheNextStartReapsAfterAKillDuringTheBoot) {
  const VmSpace space;
  auto lane = space.start("lane", "lane run --vm -- true");
  await("QEMU", [&] { return has_qemu(space); });
  lane.signal(SIGKILL);
  must(lane.wait());
  EXPECT_THAT(space.remains(), Not(IsEmpty()));
  EXPECT_THAT(space.sh("lane run --allow-empty -- true").err, HasSubstr("removed the VM"));
  EXPECT_THAT(space.remains(), IsEmpty());
}

TEST_F(Lifecycle, AGuestPanicEndsTheLaneWithItsCause) {
  const VmSpace space;
  auto lane = space.start("lane", "lane run --vm --name doomed -- sh -c 'echo waiting; sleep 600'");
  space.await_log("lane", "waiting\n");
  const auto crash =
      space.sh("lane vm exec --root " + space.vm_of("doomed") + " -- tee /proc/sysrq-trigger", "c");
  EXPECT_THAT(crash, IsRefusedWith("was lost"));
  EXPECT_EQ(must(lane.wait()), 125);
  EXPECT_THAT(space.log("lane"), HasSubstr("the guest panicked: Kernel panic - not syncing: sysrq"));
  EXPECT_THAT(space.remains(), IsEmpty());
}

// The scheduler's code is patched whenever the first CPU limit is set, or the last is lifted.
TEST_F(Lifecycle, AGuestOutlivesPatchingItsKernelWhileEveryProcessorIsBusy) {
  VmSpace space;
  space.environment["VM"] = trim(space.ok(concat("lane vm create --cpus 2 --owner ", ::getpid())));
  const auto* script = R"sh(
      for load in 1 2; do (while :; do echo x; done | while read -r line; do :; done) >/dev/null 2>&1 & done
      cd /sys/fs/cgroup; echo +cpu >cgroup.subtree_control; mkdir limited
      for round in $(seq 100); do echo 100000 >limited/cpu.max; echo max >limited/cpu.max; done
      echo "$round"
  )sh";
  EXPECT_EQ(space.ok("lane vm exec --root $VM -- sh -ec " + shell_quote(script)), "100\n");
  space.ok("lane vm close $VM");
}

TEST_F(Lifecycle, WorkThatCannotBeCopiedOutIsKeptAndAVmEndsAtItsLifetimeWithNoLaneAlive) {
  const VmSpace space;
  const auto run =
      space.sh("LANEKEEP_VM_COPY_OUT=1KiB lane run --vm --name large -- sh -c 'seq 1000 >numbers'");
  const auto vm = space.vm_of("large");
  EXPECT_THAT(run, Exits(125));
  EXPECT_THAT(run.err, HasSubstr(concat("lane vm copy-out --max-size 8GiB ", vm, ' ', space.repo())));
  EXPECT_EQ(space.ok(concat("lane reap; lane vm copy-out ", vm, " $PWD ~/saved; tail -n 1 ~/saved/numbers")),
            "1000\n");

  // An hour goes by.
  ASSERT_TRUE(has_qemu(space));
  space.ok(
      concat("echo lanekeep-lease-1 $(date +%s)000 >~/lease; chmod 644 ~/lease; mv ~/lease ../vms/", vm));
  await("the VM's end", [&] { return space.processes().empty(); });
  EXPECT_EQ(space.ok("find ../vms -name '*disk'"), "");
  EXPECT_EQ(space.listed(".[].state"), "ended");
  space.ok("lane reap");
  EXPECT_THAT(space.remains(), IsEmpty());
}

TEST_F(Lifecycle, AWarmVmServesOneTaskAndIsReplaced) {
  const VmSpace space;
  const std::string warm(trim(space.ok("lane vm warm 1 --json | jq -r '.[].name'")));
  EXPECT_THAT(space.sh("lane vm exec " + warm + " -- true"), IsRefusedWith("is warm"));

  const auto timed = space.sh("lane run --vm --timeout 5s --run-dir ~/run -- sh -c 'echo a >a; sleep 600'");
  EXPECT_THAT(timed, Exits(124));
  EXPECT_EQ(space.ok("jq -r '.vm.name, .vm.warm, .changes[].path' ~/run/manifest.json"),
            warm + "\ntrue\na\n");
  EXPECT_THAT(space.remains(), Not(Contains(HasSubstr(warm))));

  await("another warm VM", [&] { return space.listed(".[].state") == "warm"; });
  auto lane = space.start(
      "lane", "lane run --vm --name next --own b --run-dir ~/next -- sh -c 'ls >b; echo waiting; sleep 600'");
  space.await_log("lane", "waiting\n");
  space.ok("lane vm warm 0");
  // The rehearsal works, and leaves nothing. The result comes back even if the packer that waits is killed.
  const auto exec = "lane vm exec " + space.vm_of("next");
  EXPECT_EQ(
      space.ok(exec +
               " -- sh -ec '/usr/local/libexec/lanekeep/lane-errand rehearse; find /var/tmp -name \"reh*\"'"),
      "");
  EXPECT_THAT(
      space.sh(exec +
               " --root -- /usr/local/libexec/lanekeep/lane-guest claim /srv /var/lib/lanekeep/transfer"),
      Exits(73));
  space.ok(exec + R"( -- sh -ec 'kill -9 $(grep -la "pack-late[r]" /proc/[0-9]*/cmdline | cut -d / -f 3)')");
  ::kill(-lane.pid(), SIGINT);
  EXPECT_EQ(must(lane.wait()), 130) << space.log("lane");
  EXPECT_THAT(space.read(space.home() + "/next/changes.patch"), HasSubstr("+README.md\n+b\n+src\n"));
  await("nothing left", [&] { return space.remains().empty(); });
}

}  // namespace
}  // namespace lanekeep::test
