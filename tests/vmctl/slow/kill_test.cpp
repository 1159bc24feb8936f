// SIGKILL at each step of a lane, beside a VM that must come to no harm.
#include <csignal>
#include <thread>

#include "common/sys/path.hpp"
#include "tests/vmctl/support/vm_space.hpp"

namespace lanekeep::test {
namespace {

class Kill : public NeedsVm {};

struct Step {
  const char* name;
  std::function<bool(const std::string& entry, const std::string& folder)> has_begun;
};

TEST_F(Kill, AtEachStepLeavesOnlyWhatReapRemoves) {
  VmSpace space;
  const std::string bystander(trim(space.ok(concat("lane vm create --owner ", ::getpid()))));
  const auto has = [](const char* file) {
    return [file](const std::string&, const std::string& folder) { return path_exists(folder + file); };
  };
  const auto is = [](const char* state) {
    return [state](const std::string& entry, const std::string&) { return contains(entry, state); };
  };
  const auto logged = [&](const std::string&, const std::string&) {
    return contains(space.log("lane"), "begun\n");
  };
  const auto copying_out = [&](const std::string&, const std::string&) {
    return contains(space.log("lane"), "ending\n");
  };
  const std::vector<Step> steps{{"entered", is("\"state\"")},
                                {"folder made", has("")},
                                {"image staged", has("/image/disk")},
                                {"limactl create", has("/lima/vm")},
                                {"limactl start", has("/start.log")},
                                {"host agent started", has("/lima/vm/ha.pid")},
                                {"QEMU started", has("/lima/vm/qemu.pid")},
                                {"seal check", has("/known_hosts")},
                                {"copy in", is("\"running\"")},
                                {"command", logged},
                                {"copy out", copying_out},
                                {"close", is("\"closing\"")}};

  for (const auto& step : steps) {
    SCOPED_TRACE(step.name);
    auto lane = space.start("lane", "lane run --vm --read-only -- sh -c 'echo begun; sleep 1; echo ending'");
    std::string name;
    // Some steps last only milliseconds. On a busy machine one can be missed, and the lane then just ends.
    for (bool begun = false; !begun;
         std::this_thread::sleep_for(std::chrono::milliseconds(name.empty() ? 0 : 2))) {
      for (const auto& file : must(list_folder(space.state() + "/vms"))) {
        if (file.ends_with(".json") && !file.starts_with(bystander)) name = file.substr(0, file.size() - 5);
      }
      const auto entry = read_file(concat(space.state(), "/vms/", name, ".json"));
      begun = read_file(concat("/proc/", lane.pid(), "/cmdline")).value_or("").empty() &&
              !space.log("lane").empty();
      begun = begun || (entry && step.has_begun(*entry, concat(space.vm_folders(), '/', name)));
    }
    lane.signal(SIGKILL);
    const int status = must(lane.wait());
    ASSERT_THAT(status, ::testing::AnyOf(137, 0)) << space.log("lane");
    std::printf("%s: %s\n", step.name, status == 0 ? "missed" : "killed");

    const auto reaped = space.ok("lane reap --json | jq -r '.removed[].name'");
    EXPECT_THAT(reaped, ::testing::AnyOf(name + '\n', ""));
    EXPECT_THAT(space.remains(), ::testing::Each(HasSubstr(bystander)));
  }
  EXPECT_THAT(space.sh("lane vm exec " + bystander + " -- true"), Exits(0));
}

TEST_F(Kill, OfItsOwnerEndsAVmAtOnceAndTheNextInLineBoots) {
  VmSpace space;
  space.environment["LANEKEEP_VM_MAX"] = "1";
  auto owner = must(spawn({.argv = {"sleep", "3000"}}));
  const std::string first(trim(space.ok(concat("lane vm create --owner ", owner.pid()))));
  auto next = space.start("next", "lane vm create --timeout 5s");
  space.await_log("next", "waiting for a turn");
  next.signal(SIGSTOP);
  owner.signal(SIGKILL);
  await("the first VM's end", [&] { return space.processes(first).empty(); });
  next.signal(SIGCONT);
  ASSERT_EQ(must(next.wait()), 0) << space.log("next");

  await("the end of the second's lifetime", [&] { return space.processes().empty(); });
  EXPECT_EQ(space.ok("lane reap --json | jq -r '.removed[].reason'"), "its lifetime is over\n");
  EXPECT_THAT(space.remains(), IsEmpty());
}

}  // namespace
}  // namespace lanekeep::test
