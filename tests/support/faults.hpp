// Runs a command again and again on one prepared state, each time with a fault at another system call, as
// SQLite's tests do. It follows every process that the command starts. Linux only.
//
//   for (const auto fault : kAllFaults) {
//     sweep_faults(space, {.command = "lane undo a", .fault = fault, .sample = 10}, [&](const Struck&) {
//       EXPECT_THAT(space.sh("lane undo a"), Exits(0));
//     });
//   }
#pragma once

#include <array>
#include <functional>

#include "tests/support/workspace.hpp"

namespace lanekeep::test {

// The points of a full disk are the calls that need room on one. Those of a kill are all the calls that
// change a file, since a kill before any other call leaves what a kill before the next such call would.
enum class Fault {
  kFullOnce,        // That call fails with ENOSPC.
  kFullFromThenOn,  // So does each later one.
  kKillProgram,     // SIGKILL for the command's own process. Its children go on.
  kKillGroup,       // For its process group, as by `kill -9 -PGID`.
  kKillAll,         // Also for the processes that have left the group, as by a power button.
  kKillCaller,      // Only for the process that makes the call, as by the out-of-memory killer.
};
// Those that strike the command itself.
inline constexpr std::array kAllFaults{Fault::kFullOnce, Fault::kFullFromThenOn, Fault::kKillProgram,
                                       Fault::kKillGroup, Fault::kKillAll};

// Fit for the name of a test: "FullOnce".
std::string name_of_fault(Fault fault);

struct Sweep {
  std::string command;  // One program and its arguments, as the shell reads them after `exec`.
  Fault fault = Fault::kFullOnce;
  std::size_t sample = 0;  // How many of the points to try; 0 is all.
  unsigned seed = 1;
  // Chooses points by their `Struck::call`, before the sample is taken. By default, all.
  std::function<bool(const std::string& call)> only;
};

struct Struck {
  Captured ran;
  std::string call;  // "PROGRAM CALL PATH", such as "git rename /var/tmp/x/repo/.git/HEAD.lock".
};

// For each point: puts all that is under `space.root()` back as it was, runs the command with the fault,
// waits for every process that it started, and calls `check`. Stops at the first point at which the test
// fails. The command must succeed without a fault. Returns the number of points tried, and leaves the
// prepared state.
std::size_t sweep_faults(const Workspace& space, const Sweep& sweep,
                         const std::function<void(const Struck&)>& check);

}  // namespace lanekeep::test
