// What the lane's first process does while the command runs.
#pragma once

#include "guard/anchors.hpp"
#include "guard/limits/limits.hpp"
#include "guard/process/control.hpp"
#include "guard/process/inside.hpp"
#include "guard/view/git_copy.hpp"

namespace lanekeep::guard {

struct Charge {
  pid_t command;
  int control;
  bool own_processes;  // Whether this is the first process of a PID namespace.
  const LimitSetup& limits;
  std::vector<GitCopy>& git_copies;
  const Anchors& anchors;
  const Inside& inside;
};

wire::Outcome outcome_of(int wait_status);

// Passes on a kSignal to `command`, or to its group.
void pass_signal(const Note& note, pid_t command);

// Collects orphans, passes signals on and keeps the limits. When it returns, no other process is left.
// Every signal must be blocked.
wire::Outcome keep_lane(const Charge& charge);

}  // namespace lanekeep::guard
