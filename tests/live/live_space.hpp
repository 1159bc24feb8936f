// A workspace whose lanes run on while the test does other things, and end with it.
#pragma once

#include "common/sys/quote.hpp"
#include "tests/broker/rig/servers.hpp"
#include "tests/support/lane_space.hpp"

namespace lanekeep::test {

struct LiveSpace : LaneSpace {
  // The network is the test's own, so any port is free and nothing can leave.
  explicit LiveSpace(User user = current_user()) : LaneSpace(user) {
    seal_network();
    environment["TERM"] = "xterm-256color";
  }
  LiveSpace(const LiveSpace&) = delete;
  ~LiveSpace() {
    (void)capture(
        shell("for lane in $(lane list --json | jq -r '.lanes[] | select(.state == \"running\").lane'); do "
              "lane stop $lane; done"));
  }

  // Starts the lane `one`. Its command ends when `finish` is called.
  void detach(const std::string& flags = "", const std::string& first = ":") const {
    ok(concat("lane run --detach --name one --allow-empty ", flags, " -- sh -c ",
              shell_quote(first + "\nuntil [ -e \"$HOME/done\" ]; do sleep 0.05; done")));
  }
  Captured inside(const std::string& script) const {  // NOLINT(modernize-use-nodiscard)
    return sh("lane shell one -- bash -c " + shell_quote(script));
  }
  Captured finish() const {  // NOLINT(modernize-use-nodiscard)
    inside("touch ~/done");
    return sh("lane wait one");
  }

  [[nodiscard]] Json entry() const { return json("lane list --json").at("lanes").at(0); }
  // The operator's doings, a line each.
  [[nodiscard]] std::string interventions() const {
    return ok(
        R"(jq -r 'select(.type == "intervention") | [.action, .to, .purpose, .command[]?] | map(values) | join(" ")' "$LANEKEEP_HOME/lanes/one/audit.jsonl")");
  }
  void wait_for_output(const std::string& script, const std::string& text) const {
    wait_until([&] { return contains(sh(script).out, text); });
  }
};

class LiveForEachUser : public ::testing::TestWithParam<User> {
 protected:
  LiveSpace space{GetParam()};
};

}  // namespace lanekeep::test
