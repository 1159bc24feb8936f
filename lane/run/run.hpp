// One lane, from its plan to its record.
#pragma once

#include "lane/machine/machine.hpp"
#include "lane/run/admission.hpp"

namespace lanekeep::run {

struct Ended {
  int exit_status = 0;
  std::string manifest;  // As JSON; empty when the command could not be started.
};

// Fails, with the fix, where the task could not run.
Result<std::unique_ptr<provider::Provider>> provider_for(const Task& task);

// Says what is enforced, runs the setup and the command, and says the verdict. A lane that fails before its
// command has run is as it was before it was admitted; after that, there is always a record.
Result<Ended> run_lane(registry::Registry& registry, Admitted admitted, Task task,
                       provider::Provider& provider);

}  // namespace lanekeep::run
