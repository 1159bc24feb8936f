#include "guard/kernel/layers.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "guard/kernel/mount_calls.hpp"

namespace lanekeep::guard {
namespace {

// An option cannot hold every path, and a path could be swapped after it was checked.
std::string name_for(int fd) { return concat("/proc/self/fd/", fd); }

}  // namespace

Result<> enter_own_mount_namespace() {
  if (::unshare(CLONE_NEWNS) != 0) {
    const auto user = concat(::geteuid(), ' ', ::geteuid(), " 1");
    const auto group = concat(::getegid(), ' ', ::getegid(), " 1");
    if (::unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0) return fail_errno("cannot make a mount namespace");
    TRY(write_file("/proc/self/setgroups", "deny"));
    TRY(write_file("/proc/self/uid_map", user));
    TRY(write_file("/proc/self/gid_map", group));
  }
  if (::mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) != 0)
    return fail_errno("cannot detach from the host's mounts");
  return {};
}

Result<> mount_layer(const std::string& lower, const std::string& layer, int target) {
  // A volatile overlay does not flush the whole file system when it ends, but wants a new work folder.
  TRY(remove_tree(layer + "/work"));
  std::vector<UniqueFd> parts;
  for (const auto* name : {"/upper", "/work", "/mask"}) {
    TRY(make_folders(layer + name, 0755));
    parts.push_back(TRY(open_file(layer + name, O_PATH | O_DIRECTORY)));
  }
  auto options = concat("userxattr,volatile,index=off,upperdir=", name_for(parts[0].get()),
                        ",workdir=", name_for(parts[1].get()), ",lowerdir=", name_for(parts[2].get()));
  const auto below = open_exactly(AT_FDCWD, lower);
  if (struct stat status{}; below && ::fstat(below->get(), &status) == 0 && S_ISDIR(status.st_mode))
    options += ':' + name_for(below->get());
  if (::mount("overlay", name_for(target).c_str(), "overlay", MS_NOSUID | MS_NODEV, options.c_str()) != 0)
    return fail_errno("cannot mount an overlay on ", lower);
  return {};
}

}  // namespace lanekeep::guard
