// The workspace of tests that run `lane`.
#pragma once

#include "common/wire/json.hpp"
#include "tests/support/terminal.hpp"
#include "tests/support/workspace.hpp"

namespace lanekeep::test {

// A repository to run lanes in.
struct LaneSpace : Workspace {
  explicit LaneSpace(User user = current_user()) : Workspace(user) {
    environment["LANEKEEP_HOME"] = state();
    init_repo();
  }

  [[nodiscard]] std::string state() const { return root() + "/state"; }
  [[nodiscard]] Json json(const std::string& script) const { return must(parse_json(sh(script).out)); }
  [[nodiscard]] Json last() const { return json("lane show last --json"); }
  [[nodiscard]] Strings lane_folders() const { return list_folder(state() + "/lanes").value_or(Strings{}); }

  // Starts `lane run FLAGS`, whose command waits until it is ended, and returns once it runs.
  [[nodiscard]] Child start_idle(const std::string& flags) const {
    const auto log = concat(root(), "/idle-", std::hash<std::string>{}(flags));
    auto lane =
        must(spawn(shell(concat("exec lane run ", flags, " -- sh -c 'echo idle $((6 * 7)); exec sleep 600' >",
                                log, " 2>&1 </dev/null"))));
    wait_until([&] { return contains(read_file(log).value_or(""), "idle 42"); });
    return lane;
  }
};

class LaneForEachUser : public ::testing::TestWithParam<User> {
 protected:
  LaneSpace space{GetParam()};
};

}  // namespace lanekeep::test
