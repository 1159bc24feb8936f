// A repository whose lanes run on the machine that rig/with.sh has set up.
#pragma once

#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "common/sys/quote.hpp"
#include "tests/support/lane_space.hpp"

namespace lanekeep::test {

inline bool machine_is(std::string_view name) { return variable("LANEKEEP_TEST_MACHINE") == name; }

// Only root can read the tests' VM image. Rootless Podman is the only engine that may run on this kernel.
class OnAMachine : public ::testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(variable("LANEKEEP_TEST_ON"), "") << "run this through tests/machines/rig/with.sh";
    space.timeout = patience();
    space.environment["ON"] = variable("LANEKEEP_TEST_ON");
    space.environment["PATH"].insert(0, variable("LANEKEEP_TEST_PATH") + ':');
    for (const auto& name : split(variable("LANEKEEP_TEST_AIM"), ' '))
      space.environment[name] = variable(name.c_str());
  }

  void TearDown() override {
    space.sh("for name in $(lane list --json | jq -r '.lanes[].lane'); do lane stop $name; done; lane reap");
  }

  [[nodiscard]] Captured in_lane(const std::string& script, const std::string& flags = {},
                                 std::string_view input = {}) const {
    return space.sh(concat("lane run $ON ", flags, " -- sh -ec ", shell_quote(script)), input);
  }

  // Starts the lane `a`, which runs `script` and then waits. Returns once it does.
  [[nodiscard]] Child start_waiting(const std::string& script, const std::string& flags = {}) const {
    auto lane =
        must(spawn(space.shell(concat("exec lane run $ON --name a ", flags, " -- sh -ec ",
                                      shell_quote(script + "; echo waiting $((6 * 7)); exec sleep 900"),
                                      " </dev/null >../lane.log 2>&1"))));
    await([&] {
      if (siginfo_t ended{};
          ::waitid(P_PID, lane.pid(), &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid != 0)
        throw std::runtime_error("the lane ended early, and said:\n" + log());
      return contains(log(), "waiting 42");
    });
    return lane;
  }

  [[nodiscard]] std::string log() const { return read_file(space.root() + "/lane.log").value_or(""); }

  static std::chrono::seconds patience() {
    const bool emulated = machine_is("lima") || machine_is("docker") || machine_is("kubernetes");
    return std::chrono::seconds(emulated ? 240 : 60);
  }

  void await(const std::function<bool()>& condition) const {
    for (const auto end = std::chrono::steady_clock::now() + patience(); !condition();) {
      if (std::chrono::steady_clock::now() > end)
        throw std::runtime_error("waited in vain; the lane said:\n" + log());
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
  }

  // The names of what the machine's own tool lists.
  [[nodiscard]] Strings things_on_machine() const {
    if (machine_is("local")) return {};
    if (machine_is("lima"))
      return split(space.ok("lane vm list --json | jq -r '.[] | select(.state != \"ended\") | .name'"), '\n');
    if (machine_is("kubernetes"))
      return split(space.ok("kubectl --context admin get jobs,pods,networkpolicies -o name"), '\n');
    return split(space.ok(engine() + " ps --all --format '{{.Names}}'"), '\n');
  }

  static std::string engine() { return machine_is("docker") ? "docker" : "podman"; }

  // The name of the one container in the ledger.
  [[nodiscard]] std::string container() const {
    return std::string(trim(space.ok("jq -r .name $LANEKEEP_HOME/containers/*.json")));
  }

  LaneSpace space{machine_is("lima") ? current_user() : User::kOrdinary};
};

inline auto Says(const std::string& text) {
  return ::testing::Field("stderr", &Captured::err, HasSubstr(text));
}
inline auto Prints(const std::string& text) {
  return ::testing::AllOf(Exits(0), ::testing::Field("stdout", &Captured::out, text));
}
inline auto Fails(const std::string& text) { return ::testing::AllOf(Exits(125), Says(text)); }

}  // namespace lanekeep::test
