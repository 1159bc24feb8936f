// The guest's end of lane/workspace/transfer/: `lane-guest unpack|settle|pack WORKTREE STATE`.
#pragma once

#include <string>

#include "common/sys/result.hpp"

namespace lanekeep::guest {

// Reads a bundle into `worktree`, which is empty or absent, and notes in `state` what it held. The lane's
// HOME, if the bundle has it, goes into `home`.
Result<> unpack(const std::string& worktree, const std::string& state, int in_fd,
                const std::string& home = {});

// Writes what has changed since `unpack`, and then all of `home`. It runs no program, and may be repeated.
Result<> pack(const std::string& worktree, const std::string& state, int out_fd,
              const std::string& home = {});

// As `pack`, and from then on those changes are not sent again, but for the paths of the lane's earlier runs.
Result<> settle(const std::string& worktree, const std::string& state, int out_fd);

// As root, before `unpack`: makes `worktree` for the owner of `state`, and becomes that user for good. Fails
// with ENOTEMPTY where the folder cannot be a new one.
Result<> claim(const std::string& worktree, const std::string& state);

}  // namespace lanekeep::guest
