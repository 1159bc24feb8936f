// One run of a lane, from its admission to its record: the workspace and the machine are prepared, the setup
// and the command run, and the host judges what changed.
#pragma once

#include "lane/machine/machine.hpp"
#include "lane/run/admission.hpp"
#include "lane/run/events.hpp"
#include "lane/run/requests.hpp"

namespace lanekeep::run {

struct Ended {
  int exit_status = 0;
  std::string manifest;  // As JSON; empty when the command could not be started.
  std::string detached;  // The lane's name, where the operator has left it running. It has no verdict yet.
};

// Fails, with the fix, where the task could not run. Nothing is made yet.
Result<std::unique_ptr<machine::Machine>> machine_for(Task& task, const Listener& listener);

// A lane that fails before its command has run is as it was before it was admitted. After that, there is
// always a record. Without an `asker`, only `lane approve` answers the lane's requests.
Result<Ended> run_lane(registry::Registry& registry, Admitted admitted, Task task,
                       std::unique_ptr<machine::Machine> machine, const Listener& listener,
                       Asker* asker = nullptr);

}  // namespace lanekeep::run
