// The kernel's mount calls, on descriptors. No symlink is followed, so none can be swapped in after planning.
#pragma once

#include <cstdint>

#include "common/sys/result.hpp"
#include "common/sys/unique_fd.hpp"

namespace lanekeep::guard {

enum class Access { kReadOnly, kWritable, kDevice };

// A path's own inode, even if that is a symlink.
Result<UniqueFd> open_exactly(int folder, const std::string& path);

// A copy of the mounts at `path`, attached nowhere yet.
Result<UniqueFd> clone_tree(int folder, const std::string& path, Access access);

Result<> attach_tree(int tree, int folder, const std::string& path);

// /etc as a user who owns nothing in it would find it. Only root can make this, and only on a file system
// that can map owners. `user_namespace` is the lane's.
Result<UniqueFd> clone_without_owners(const std::string& path, int user_namespace);

}  // namespace lanekeep::guard
