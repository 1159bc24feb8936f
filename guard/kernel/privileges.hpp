// Capabilities and system calls.
#pragma once

#include "common/sys/result.hpp"
#include "common/sys/unique_fd.hpp"
#include "guard/seccomp/policy.hpp"

namespace lanekeep::guard {

// Leaves this process no capability, and no way to gain one by running a program.
Result<> drop_privileges();
// Overwrites this process's variables, so that /proc shows none.
void wipe_environment();
bool has_privileges();

// Loads a filter that the build compiled.
Result<> load_filter(Filter filter);
// Returns the descriptor on which the calls then arrive. A process can have only one such filter.
Result<UniqueFd> load_asking_filter(Filter filter);

}  // namespace lanekeep::guard
