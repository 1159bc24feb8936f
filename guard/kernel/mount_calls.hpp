// The kernel's mount calls, on descriptors. No symlink is followed, so none can be swapped in after planning.
#pragma once

#include <cstdint>

#include "common/sys/result.hpp"
#include "common/sys/unique_fd.hpp"

namespace lanekeep::guard {

// All but kAsItIs add nosuid.
enum class Access { kReadOnly, kWritable, kDevice, kAsItIs };

// A path's own inode, even if that is a symlink.
Result<UniqueFd> open_exactly(int folder, const std::string& path);

// A copy of the mounts at `path`, attached nowhere yet.
Result<UniqueFd> clone_tree(int folder, const std::string& path, Access access);

Result<> attach_tree(int tree, int folder, const std::string& path);

// Both of the above, in a quarter of the calls. It does follow symlinks, so it is only for paths that
// nobody but the guard and the machine's root can change.
Result<> bind_by_name(const std::string& source, const std::string& target, Access access);

// As `clone_tree`, with the files' owners mapped as `user_namespace` maps users. Only root can make this,
// and only on some file systems.
Result<UniqueFd> clone_with_owners(const std::string& path, Access access, int user_namespace);

}  // namespace lanekeep::guard
