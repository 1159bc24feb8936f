// A repository in which one lane, named `one`, is run and then undone.
#pragma once

#include <cstdlib>

#include "lane/registry/registry.hpp"
#include "tests/support/lane_space.hpp"

namespace lanekeep::test {

struct UndoSpace : LaneSpace {
  using LaneSpace::LaneSpace;

  // Returns what `lane run` said.
  std::string run_lane(const std::string& flags, const std::string& script, int status = 0) {
    write("../script", script);
    const auto ran = sh(concat("lane run --name one ", flags, " -- sh -ec \"$(cat ../script)\""));
    EXPECT_THAT(ran, Exits(status));
    return ran.err;
  }

  // Leaves what `lane run --vm` would, with no VM: the lane runs in place, and its work becomes a result.
  // The work tree must be clean.
  void run_as_vm_lane(const std::string& flags, const std::string& script, int status = 0) {
    run_lane(flags, script, status);
    ok(R"sh(lane=$LANEKEEP_HOME/lanes/one; rm "$lane/left"; mkdir -p "$lane/result/files"; git add -A
        git diff --cached --no-renames --name-only -z --diff-filter=d | xargs -0r cp -P --parents -t "$lane/result/files"
        { printf 'lanekeep stored result 1\0'
          git diff --cached --no-renames --name-only -z --diff-filter=D | sed -z 's/^/d/'; } >"$lane/result/index"
        git reset -q --hard)sh");
    ::setenv("LANEKEEP_HOME", state().c_str(), 1);
    auto lanes = must(registry::Registry::open());
    ::unsetenv("LANEKEEP_HOME");
    auto lane = must(lanes.find("one"));
    lane.place = registry::Place::kVm;
    must(lanes.save(lane));
  }

  // Every name in `folder` but `.git`, with its type, its permissions, and its content or target.
  [[nodiscard]] std::string listing(const std::string& folder = ".") const {
    return ok(concat("cd ", folder, R"sh(; find . -name .git -prune -o -printf '%p %y %m %l\n' | sort
        find . -name .git -prune -o -type f -readable -size -2M -exec cksum {} + | sort)sh"));
  }

  // The lane's state, verdict and patch.
  [[nodiscard]] std::string standing() const {
    return ok("lane diff one --json | jq -c '[.state, .verdict.code, .verdict.summary, .changes, .patch]'");
  }

  // The types of the undo and redo events in its audit log, which must be intact.
  [[nodiscard]] std::string reversals() const {
    return ok(R"sh(lane log one --verify >/dev/null 2>&1 || echo untrusted
        jq -r 'select(.type == "undo" or .type == "redo") | .type' "$LANEKEEP_HOME/lanes/one/audit.jsonl" | xargs)sh");
  }
};

}  // namespace lanekeep::test
