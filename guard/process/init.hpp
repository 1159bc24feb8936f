// The lane's first process. It builds the boundary, starts the command, and outlasts all else in the lane.
//
// guard/process/ holds the processes that the guard starts. They trust the guard's caller, over a socket
// that the command does not have, and never the command.
#pragma once

#include "guard/blueprint.hpp"

namespace lanekeep::guard {

struct InitSetup {
  Blueprint& blueprint;
  const Request& request;
  Ids outside;
  int control = -1;
  int entrance = -1;
  int cgroup = -1;
  int engine_cgroup = -1;
  bool forbid_cgroup_namespaces = false;
};

// For a fork of the caller, in the blueprint's namespaces.
[[noreturn]] void run_init(InitSetup setup);

}  // namespace lanekeep::guard
