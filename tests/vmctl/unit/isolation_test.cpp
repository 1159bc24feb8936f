// What is asked of Lima and QEMU, and what is believed of their answers.
#include "common/wire/json.hpp"
#include "lane/machine/lima/guest_plan.hpp"
#include "lane/machine/machine.hpp"
#include "tests/support/workspace.hpp"
#include "vmctl/instance.hpp"
#include "vmctl/qemu/process.hpp"
#include "vmctl/qemu/seal.hpp"

namespace lanekeep::test {
namespace {

using namespace std::chrono_literals;

Strings lima_arguments(const std::string& more = "") {
  return split(
      "-m 1024 -machine q35,accel=kvm -netdev user,id=net0,hostfwd=tcp:127.0.0.1:40022-:22 "
      "-chardev socket,id=serial,logfile=/v/serial.log -chardev socket,id=qmp " +
          more,
      ' ');
}

TEST(Seal, RestrictsTheNetworkAndChoosesTheAccelerator) {
  const auto arguments = must(vm::sealed(lima_arguments("-accel kvm"), "tcg"));
  EXPECT_EQ(join(arguments, " "),
            "-accel tcg,thread=single -no-reboot -m 1024 -machine q35 "
            "-netdev user,id=net0,hostfwd=tcp:127.0.0.1:40022-:22,restrict=on,ipv6=off "
            "-chardev socket,id=serial,logfile=/v/serial.log,logappend=on -chardev socket,id=qmp");
  EXPECT_TRUE(vm::is_sealed(arguments));
  EXPECT_FALSE(vm::is_sealed(lima_arguments()));
  EXPECT_EQ(vm::ssh_port_in(arguments), 40022);
  EXPECT_THAT(vm::console_logs_in(arguments), ElementsAre("/v/serial.log"));
}

TEST(Seal, RefusesEveryOtherWayToTheHost) {
  for (const auto* opening :
       {"-virtfs local,path=/", "--virtfs local,path=/", "-fsdev local,path=/", "-device virtio-9p-pci",
        "-device vhost-user-fs-pci", "-device vhost-vsock-pci", "-nic user", "-net user", "-netdev user,id=b",
        "-netdev socket,id=b", "-readconfig x"}) {
    EXPECT_FALSE(vm::sealed(lima_arguments(opening), "tcg")) << opening;
  }
  for (const auto* whole : {"-m 1024", "-netdev tap,id=a", "-netdev user,id=a,smb=/", "-netdev user,tftp=/",
                            "-netdev user,id=a,guestfwd=tcp::1-cmd:x"}) {
    EXPECT_FALSE(vm::sealed(split(whole, ' '), "tcg")) << whole;
  }
}

Json isolated_instance() {
  return must(parse_json(R"({"config": {"vmType": "qemu", "plain": true, "propagateProxyEnv": false,
    "hostResolver": {"enabled": false}, "containerd": {"system": false, "user": false}, "mounts": [],
    "ssh": {"loadDotSSHPubKeys": false, "forwardAgent": false, "forwardX11": false}}})"));
}

TEST(Instance, IsRefusedIfLimaChangedWhatIsShared) {
  EXPECT_EQ(error_of(vm::check_instance(to_json_text(isolated_instance()) + '\n')), "(no error)");
  const std::map<std::string, std::string> changes{{"/mounts", R"([{"location": "~"}])"},
                                                   {"/plain", "false"},
                                                   {"/vmType", "\"vz\""},
                                                   {"/env", R"({"KEY": "x"})"},
                                                   {"/ssh/forwardAgent", "true"},
                                                   {"/propagateProxyEnv", "null"},
                                                   {"/portForwards", R"([{"hostSocket": "docker.sock"}])"}};
  for (const auto& [pointer, value] : changes) {
    auto instance = isolated_instance();
    instance[Json::json_pointer("/config" + pointer)] = must(parse_json(value));
    EXPECT_THAT(error_of(vm::check_instance(to_json_text(instance))), HasSubstr(pointer.substr(1)));
  }
}

TEST(Instance, IsNeverStartedUnlessItExists) {
  EXPECT_THAT(error_of(vm::check_instance("")), HasSubstr("0 instances"));
  EXPECT_FALSE(vm::check_instance("{}\n"));
}

TEST(Instance, NeedsLimaTwo) {
  EXPECT_EQ(must(vm::check_lima_version("limactl version 2.0.3\n")), "2.0.3");
  EXPECT_EQ(must(vm::check_lima_version("limactl version v10.1.0-5-gabc")), "10.1.0-5-gabc");
  for (const auto* printed : {"limactl version 1.2.1", "limactl version <unknown>", ""}) {
    EXPECT_THAT(error_of(vm::check_lima_version(printed)), HasSubstr("Lima 2.0 or later"));
  }
}

TEST(Console, GivesTheHostKeyOnlyOnceItIsWhole) {
  EXPECT_EQ(vm::host_key_in("noise\r\nlanekeep-ready ssh-ed25519 AAAA"), "");
  EXPECT_EQ(vm::host_key_in("noise\r\nlanekeep-ready ssh-ed25519 AAAAB .\r\nmore"), "ssh-ed25519 AAAAB");
}

TEST(Console, GivesTheHostKeyThoughTheKernelBrokeIntoItsFirstLine) {
  const std::string broken = "lanekeep-ready ssh-ed25519 AA[    9.1] rcu: stall\r\nAAB .\r\n";
  EXPECT_EQ(vm::host_key_in(broken), "");
  EXPECT_EQ(vm::host_key_in(broken + "lanekeep-ready ssh-ed25519 AAAAB .\r\n"), "ssh-ed25519 AAAAB");
}

TEST(Console, GivesAPanicWithWhatLedToIt) {
  EXPECT_EQ(vm::panic_in("all well\r\n"), "");
  EXPECT_EQ(vm::panic_in("mount: no disk\r\n[ 1.5] Kernel panic - not syncing: x\r\ntrace\r\n"),
            "Kernel panic - not syncing: x (after: mount: no disk)");
  EXPECT_EQ(
      vm::panic_in("up\r\n[ 1.4] Oops: int3\r\n[ 1.4] CR2: 0\r\n[ 1.5] Kernel panic - not syncing: x\r\n"),
      "Kernel panic - not syncing: x (after: [ 1.4] Oops: int3)");
}

TEST(Processes, OnlyLimaQemuAndSshInTheVmsOwnFolderServeIt) {
  const std::string folder = "/var/tmp/lane-0123456789ab";
  EXPECT_TRUE(vm::serves({"/usr/bin/qemu-system-x86_64", "-drive", "file=" + folder + "/lima/vm/d"}, folder));
  EXPECT_TRUE(vm::serves({"limactl", "hostagent", "--pidfile", folder + "/lima/vm/ha.pid"}, folder));
  EXPECT_TRUE(vm::serves({"ssh: " + folder + "/lima/_ssh-agent [mux]"}, folder));
  EXPECT_FALSE(vm::serves({"tail", "-f", folder + "/lima/vm/serial.log"}, folder));
  EXPECT_FALSE(vm::serves({"qemu-system-x86_64", "-pidfile", folder + "c/qemu.pid"}, folder));
  EXPECT_FALSE(vm::serves({}, folder));
}

TEST(Processes, ATokenOutlastsTheReuseOfItsId) {
  auto child = must(spawn({.argv = {"sleep", "600"}}));
  const auto token = must(vm::token_of(child.pid()));
  EXPECT_FALSE(vm::has_ended(token));
  EXPECT_TRUE(vm::has_ended(token + "0")) << "the same id, started at another time";
  EXPECT_TRUE(vm::has_ended("another-boot" + token));
  child.signal(9);
  must(child.wait());
  EXPECT_TRUE(vm::has_ended(token));
}

TEST(GuestPlan, HoldsNoHostVariableButThoseKeptByName) {
  const wire::Plan plan{
      .environment =
          {{"TERM", "xterm"}, {"https_proxy", "x"}, {"PATH", "/host"}, {"A", "1"}, {"B", "2"}, {"PA_1", "3"}},
      .environment_rules = {.keep = {"A", "UNSET", "PA*"}}};
  const auto environment = vm::plan_for_guest(plan, "/w", 1min).environment;
  Strings names;
  for (const auto& entry : environment) names.push_back(entry.first);
  EXPECT_EQ(join(names, " "), "A HOME LANEKEEP_REAL_GIT LANG LOGNAME PATH PA_1 SHELL TERM USER");
  EXPECT_EQ(environment.at("TERM"), "xterm");
  EXPECT_THAT(environment.at("PATH"), Not(HasSubstr("/host")));
}

TEST(GuestPlan, MovesItsPathsWithTheWorkTree) {
  const wire::Plan host{.command = {"/usr/src/app/run", "/usr/src/app/x"},
                        .worktree = "/usr/src/app",
                        .folder = "/usr/src/app/lib",
                        .hand_over_listeners = true};
  const auto plan = vm::plan_for_guest(host, "/work/tree", 60min);
  EXPECT_EQ(plan.folder, "/work/tree/lib");
  EXPECT_THAT(plan.command, ElementsAre("/work/tree/run", "/usr/src/app/x"));
  EXPECT_EQ(plan.boundary.limits.time, 60min);
  EXPECT_FALSE(plan.hand_over_listeners);
  EXPECT_THAT(vm::guest_places_for("/home/a/app"), ElementsAre("/home/a/app", "/work/tree"));
  for (const auto* taken : {"/usr/src/app", "/", "/var", "/dev/shm/x", "/lane"}) {
    EXPECT_THAT(vm::guest_places_for(taken), ElementsAre("/work/tree")) << taken;
  }
}

// The seventh invariant. Carried paths are copied, so only a plan's `read` and `write` could ask for one.
TEST(Invariant7, AMachineCannotBeAskedForAMount) {
  static_assert(
      std::is_same_v<decltype(&machine::Machine::boot),
                     Result<> (machine::Machine::*)(const wire::Plan&, const registry::LaneFolder&)>);
  EXPECT_TRUE(vm::check_fits_a_vm({}));
  EXPECT_THAT(error_of(vm::check_fits_a_vm({.boundary = {.read = {"/data"}}})),
              HasSubstr("cannot read /data"));
  EXPECT_THAT(error_of(vm::check_fits_a_vm({.boundary = {.write = {"/out"}}})),
              HasSubstr("cannot write /out"));
}

}  // namespace
}  // namespace lanekeep::test
