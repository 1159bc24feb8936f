// The guest's end of vmctl/transfer/: `lane-guest unpack|pack WORKTREE STATE`.
#pragma once

#include <string>

#include "common/sys/result.hpp"

namespace lanekeep::guest {

// Reads a bundle into `worktree`, which is empty or absent, and notes in `state` what it held.
Result<> unpack(const std::string& worktree, const std::string& state, int in_fd);

// Writes what has changed since `unpack`. It runs no program, and may be repeated.
Result<> pack(const std::string& worktree, const std::string& state, int out_fd);

}  // namespace lanekeep::guest
