#include "guard/kernel/mount_calls.hpp"

#include <fcntl.h>
#include <linux/mount.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

namespace lanekeep::guard {
namespace {

constexpr unsigned kWholeTree = AT_EMPTY_PATH | AT_RECURSIVE;
constexpr std::uint64_t kInert = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV;

// A device on a read-only mount can be written to, but its owner cannot change its mode for the host.
std::uint64_t attributes_for(Access access) {
  if (access == Access::kAsItIs) return 0;
  if (access == Access::kDevice) return MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID;
  return access == Access::kWritable ? kInert : MOUNT_ATTR_RDONLY | kInert;
}

Result<UniqueFd> clone_with(int folder, const std::string& path, const mount_attr& attributes) {
  const auto source = TRY(open_exactly(folder, path));
  UniqueFd tree(
      static_cast<int>(::syscall(SYS_open_tree, source.get(), "", OPEN_TREE_CLONE | O_CLOEXEC | kWholeTree)));
  if (!tree ||
      ::syscall(SYS_mount_setattr, tree.get(), "", kWholeTree, &attributes, sizeof attributes) != 0) {
    return fail_errno("cannot bind ", path);
  }
  return tree;
}

}  // namespace

Result<UniqueFd> open_exactly(int folder, const std::string& path) {
  const open_how how{.flags = O_PATH | O_NOFOLLOW | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};
  UniqueFd fd(static_cast<int>(::syscall(SYS_openat2, folder, path.c_str(), &how, sizeof how)));
  if (!fd) return fail_errno("cannot reach ", path);
  return fd;
}

Result<UniqueFd> clone_tree(int folder, const std::string& path, Access access) {
  return clone_with(folder, path, {.attr_set = attributes_for(access)});
}

Result<> attach_tree(int tree, int folder, const std::string& path) {
  const auto target = TRY(open_exactly(folder, path));
  if (::syscall(SYS_move_mount, tree, "", target.get(), "",
                MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH) != 0) {
    return fail_errno("cannot mount on ", path);
  }
  return {};
}

Result<> bind_by_name(const std::string& source, const std::string& target, Access access) {
  const mount_attr attributes{.attr_set = attributes_for(access)};
  if (::syscall(SYS_mount, source.c_str(), target.c_str(), nullptr, MS_BIND | MS_REC, nullptr) != 0 ||
      ::syscall(SYS_mount_setattr, AT_FDCWD, target.c_str(), AT_RECURSIVE, &attributes, sizeof attributes) !=
          0) {
    return fail_errno("cannot bind ", source);
  }
  return {};
}

Result<UniqueFd> clone_with_owners(const std::string& path, Access access, int user_namespace) {
  // Private, since this copy is made among the host's mounts and would otherwise pass the lane's on to them.
  return clone_with(AT_FDCWD, path,
                    {.attr_set = attributes_for(access) | MOUNT_ATTR_IDMAP,
                     .propagation = MS_PRIVATE,
                     .userns_fd = static_cast<std::uint64_t>(user_namespace)});
}

}  // namespace lanekeep::guard
