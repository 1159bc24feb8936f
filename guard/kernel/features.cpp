#include "guard/kernel/features.hpp"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "common/sys/unique_fd.hpp"
#include "guard/kernel/landlock.hpp"

namespace lanekeep::guard {
namespace {

constexpr unsigned kBaseNamespaces = CLONE_NEWUSER | CLONE_NEWNS;

bool can_make(unsigned namespaces) {
  const Ids outer{::geteuid(), ::getegid()};
  // AppArmor lets the namespace be made and then refuses its use; a container's masks refuse a new /proc.
  return works_in_a_child(namespaces, [&] {
    return map_user(outer, {1, 1}) && ::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
           ::mount("tmpfs", "/dev/pts", "tmpfs", 0, nullptr) == 0 &&
           ::syscall(SYS_open_tree, AT_FDCWD, "/", 0) >= 0 &&
           ((namespaces & CLONE_NEWPID) == 0 || ::mount("proc", "/dev/pts", "proc", 0, nullptr) == 0);
  });
}

}  // namespace

unsigned Features::clone_flags() const {
  return (mounts ? kBaseNamespaces : 0U) | (processes ? CLONE_NEWPID : 0U) | (network ? CLONE_NEWNET : 0U) |
         (ipc ? CLONE_NEWIPC : 0U);
}

Features assumed_features() {
  std::uint32_t action = SECCOMP_RET_KILL_PROCESS;
  return {.mounts = true,
          .processes = true,
          .network = true,
          .ipc = true,
          .seccomp = ::syscall(SYS_seccomp, SECCOMP_GET_ACTION_AVAIL, 0, &action) == 0,
          .landlock = landlock_abi()};
}

Features probed_features() {
  auto features = assumed_features();
  if (can_make(features.clone_flags())) return features;
  features.mounts = can_make(kBaseNamespaces);
  features.processes = features.mounts && can_make(kBaseNamespaces | CLONE_NEWPID);
  features.network = features.mounts && can_make(kBaseNamespaces | CLONE_NEWNET);
  features.ipc = features.mounts && can_make(kBaseNamespaces | CLONE_NEWIPC);
  return features;
}

pid_t fork_into(unsigned clone_flags) {
  if (clone_flags == 0) return ::fork();
  // With a null stack and no thread flags, the arguments' order is the same on every architecture we build
  // for.
  return static_cast<pid_t>(::syscall(SYS_clone, clone_flags | SIGCHLD, nullptr, nullptr, nullptr, nullptr));
}

bool works_in_a_child(unsigned clone_flags, const std::function<bool()>& attempt) {
  const pid_t child = fork_into(clone_flags);
  if (child == 0) ::_exit(attempt() ? 0 : 1);
  int status = -1;
  while (child > 0 && ::waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status == 0;
}

Result<> write_kernel_file(const std::string& path, std::string_view text) {
  const UniqueFd file(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
  if (!file || ::write(file.get(), text.data(), text.size()) < 0) return fail_errno("cannot write ", path);
  return {};
}

Result<> map_user(Ids outer, Ids inner) {
  ::prctl(PR_SET_DUMPABLE, 1);  // Otherwise these files belong to root.
  TRY(write_kernel_file("/proc/self/uid_map", concat(inner.uid, ' ', outer.uid, " 1")));
  TRY(write_kernel_file("/proc/self/setgroups", "deny"));
  return write_kernel_file("/proc/self/gid_map", concat(inner.gid, ' ', outer.gid, " 1"));
}

}  // namespace lanekeep::guard
