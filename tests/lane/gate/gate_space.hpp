// The workspace of the gates' tests.
#pragma once

#include "common/sys/quote.hpp"
#include "tests/support/lane_space.hpp"

namespace lanekeep::test {

// A repository whose lanes go through the gates.
struct GateSpace : LaneSpace {
  using LaneSpace::LaneSpace;

  // Runs `script` in a lane, whatever its verdict. `policy` is the members of a policy that needs no
  // approval.
  void lane(const std::string& name, const std::string& flags, const std::string& script,
            const std::string& policy = {}) const {
    write(concat("../", name, ".json"), concat('{', policy, '}'));
    const auto ran = sh(concat("lane run --name ", name, " --policy ../", name, ".json ", flags,
                               " -- sh -ec ", shell_quote(script)));
    if (ran.status == 125) throw std::runtime_error(ran.err);
  }

  void commit(const std::string& name, const std::string& flags = {}) const {
    ok(concat("lane commit ", name, " --brief-met -m 'Work of ", name, "' ", flags, " >&2"));
  }

  [[nodiscard]] std::string head() const { return std::string(trim(ok("git rev-parse HEAD"))); }

  // The gate exits 1, `id` is the only condition that fails, and its message has `message` in it.
  void expect_only(const std::string& command, const std::string& id, const std::string& message) const {
    const auto ran = sh(command + " --json");
    ASSERT_THAT(ran, Exits(1));
    const auto report = must(parse_json(ran.out));
    Strings failed;
    for (const auto& check : report.at("checks")) {
      if (check.at("status") == "fail")
        failed.push_back(concat(check.value("id", ""), ": ", check.value("detail", "")));
    }
    EXPECT_THAT(failed, ElementsAre(::testing::AllOf(StartsWith(id + ": "), HasSubstr(message))));
  }
};

}  // namespace lanekeep::test
