// The command's process, up to its exec.
#pragma once

#include "guard/blueprint.hpp"

namespace lanekeep::guard {

struct CommandSetup {
  const Blueprint& blueprint;
  const Strings& command;
  int control = -1;
  int terminal = -1;
  int cgroup = -1;
  std::vector<int> for_caller;  // Sent when the boundary stands.
  int entrance = -1;            // For a visitor, whose requests for sockets go to the lane's own caller.
};

// Confines a new process, probes the result, tells the caller, waits for its word and runs the command.
// Returns once the command runs, or the process has ended; `not_started` then says why, if it got that far.
Result<pid_t> start_command(const CommandSetup& setup, std::optional<wire::Outcome>& not_started);

}  // namespace lanekeep::guard
