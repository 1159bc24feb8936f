// Runs a command in a VM without the guard.
#pragma once

#include "guard/guard.hpp"

namespace lanekeep::guest {

// As guard::launch, but with no boundary and an empty contract: for the operator's own commands in a VM.
// The command's process group is killed with the returned object, unless the command has ended by itself.
Result<std::unique_ptr<guard::Guarded>> launch_unguarded(const guard::Request& request);

}  // namespace lanekeep::guest
