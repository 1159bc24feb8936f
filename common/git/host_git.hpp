// The real git, for use outside a lane: neither it nor anything that it runs is of the lane's making.
#pragma once

#include "common/sys/spawn.hpp"

namespace lanekeep::git {

// Whether `path` lies in one of `folders`, or leads there.
bool leads_into(const std::string& path, const Strings& folders);

enum class Scripts { kAccepted, kPassedOver };

// As `find_real_git`, then the system's own, but none in or by way of the folders that a lane can write.
Result<std::string> find_git_outside(const Strings& writable, const Environment& environment,
                                     Scripts scripts = Scripts::kAccepted);

// Both run no hook and no file monitor. The caller adds the arguments and the folder.

// With none of the operator's settings or variables. It takes no optional lock, and reaches no remote.
Result<Program> sealed_git(const Strings& writable);
// With the operator's, so that filters and line ends work as in their own checkouts.
Result<Program> operators_git(const Strings& writable);

}  // namespace lanekeep::git
