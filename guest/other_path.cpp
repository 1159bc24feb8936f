#include "guest/other_path.hpp"

#include <sched.h>
#include <sys/mount.h>

#include "common/sys/debug.hpp"
#include "common/sys/file.hpp"

namespace lanekeep::guest {
namespace {

Result<> enter_own_mount_namespace() {
  if (::unshare(CLONE_NEWNS) == 0) return {};
  const auto user = concat(::geteuid(), ' ', ::geteuid(), " 1");
  const auto group = concat(::getegid(), ' ', ::getegid(), " 1");
  if (::unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0) return fail_errno("cannot make a mount namespace");
  TRY(write_file("/proc/self/setgroups", "deny"));
  TRY(write_file("/proc/self/uid_map", user));
  return write_file("/proc/self/gid_map", group);
}

Result<> bind_over(const std::string& source, const std::string& target) {
  TRY(enter_own_mount_namespace());
  // Otherwise the host would see the mount too.
  if (::mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) != 0 ||
      ::mount(source.c_str(), target.c_str(), nullptr, MS_BIND, nullptr) != 0) {
    return fail_errno("cannot mount ", source, " at ", target);
  }
  return {};
}

}  // namespace

void show_worktree_elsewhere(wire::Plan& plan) {
  const auto bound = bind_over(plan.worktree, plan.shown_at);
  debug::log("mount", plan.shown_at, " shows ", plan.worktree, bound ? "" : ": " + bound.error().message);
  if (bound) move_worktree(plan, std::string(plan.shown_at));
}

}  // namespace lanekeep::guest
