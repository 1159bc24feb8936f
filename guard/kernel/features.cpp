#include "guard/kernel/features.hpp"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>

#include "common/sys/file.hpp"
#include "common/sys/install.hpp"
#include "common/sys/quote.hpp"
#include "guard/kernel/landlock.hpp"

namespace lanekeep::guard {
namespace {

constexpr unsigned kBaseNamespaces = CLONE_NEWUSER | CLONE_NEWNS;

bool can_make(unsigned namespaces) {
  const Ids outer{::geteuid(), ::getegid()};
  const pid_t child = fork_into(namespaces);
  if (child == 0) {
    // AppArmor lets the namespace be made and then refuses its use; a container's masks refuse a new /proc.
    const bool works =
        map_user(outer, {1, 1}) && ::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
        ::mount("tmpfs", "/dev/pts", "tmpfs", 0, nullptr) == 0 &&
        ::syscall(SYS_open_tree, AT_FDCWD, "/", 0) >= 0 &&
        ((namespaces & CLONE_NEWPID) == 0 || ::mount("proc", "/dev/pts", "proc", 0, nullptr) == 0);
    ::_exit(works ? 0 : 1);
  }
  int status = -1;
  while (child > 0 && ::waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status == 0;
}

bool setting_is(const char* path, std::string_view value) {
  return trim(read_file(path).value_or("")) == value;
}

std::string apparmor_fix() {
  const auto install = this_install().value_or(Install{"/usr"});
  return concat("install lanekeep's profile: sed ",
                shell_quote(concat("s|^@{lanekeep}=.*|@{lanekeep}=\"", install.root, "\"|")), ' ',
                shell_quote(install.share("apparmor/lanekeep")),
                " | sudo tee /etc/apparmor.d/lanekeep && sudo apparmor_parser -r /etc/apparmor.d/lanekeep");
}

constexpr std::string_view kContainerFix =
    "start the container with --security-opt seccomp=unconfined --security-opt apparmor=unconfined "
    "--security-opt systempaths=unconfined";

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

Shortfall namespace_shortfall(const Features& features) {
  struct Namespace {
    bool there;
    const char* name;
    const char* limit;
  };
  const std::array kinds{
      Namespace{features.mounts, "user", "user"}, Namespace{features.mounts, "mount", "mnt"},
      Namespace{features.processes, "PID", "pid"}, Namespace{features.network, "network", "net"},
      Namespace{features.ipc, "IPC", "ipc"}};
  const char* missing = nullptr;
  for (const auto& [there, name, limit] : kinds) {
    if (there) continue;
    if (missing == nullptr) missing = name;
    const auto setting = concat("max_", limit, "_namespaces");
    if (setting_is(concat("/proc/sys/user/", setting).c_str(), "0")) {
      return {concat(name, " namespaces are switched off"),
              concat("run `sudo sysctl user.", setting, "=15000`")};
    }
  }
  if (!features.mounts && setting_is("/proc/sys/kernel/unprivileged_userns_clone", "0")) {
    return {"user namespaces are for root only", "run `sudo sysctl kernel.unprivileged_userns_clone=1`"};
  }
  const bool filtered = ::prctl(PR_GET_SECCOMP) == SECCOMP_MODE_FILTER;
  const bool contained = path_exists("/.dockerenv") || path_exists("/run/.containerenv");
  if (!features.mounts && !(filtered && contained) &&
      setting_is("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1")) {
    return {"AppArmor forbids user namespaces", apparmor_fix()};
  }
  const auto what = concat(missing == nullptr ? "user" : missing, " namespaces cannot be used here");
  if (filtered || contained) {
    return {what + ", as in a default container", std::string(kContainerFix)};
  }
  return {what, "use Linux 5.19 or later with CONFIG_USER_NS, outside any chroot"};
}

Shortfall landlock_shortfall(int abi, int needed) {
  const std::string kernel = needed > kLandlockRenames ? "Linux 6.2" : "Linux 5.19";
  if (abi > 0)
    return {concat("Landlock is too old (ABI ", abi, ", and ", needed, " is needed)"),
            "use " + kernel + " or later"};
  return {"Landlock is not available",
          "use " + kernel + " or later, with `landlock` in its lsm= boot option"};
}

Shortfall seccomp_shortfall() {
  return {"seccomp filters are not available", "use a kernel with CONFIG_SECCOMP_FILTER"};
}

pid_t fork_into(unsigned clone_flags) {
  if (clone_flags == 0) return ::fork();
  // With a null stack and no thread flags, the arguments' order is the same on every architecture we build
  // for.
  return static_cast<pid_t>(::syscall(SYS_clone, clone_flags | SIGCHLD, nullptr, nullptr, nullptr, nullptr));
}

Result<> map_user(Ids outer, Ids inner) {
  ::prctl(PR_SET_DUMPABLE, 1);  // Otherwise these files belong to root.
  const auto set = [](const char* path, const std::string& text) -> Result<> {
    const UniqueFd file(::open(path, O_WRONLY | O_CLOEXEC));
    if (!file || ::write(file.get(), text.data(), text.size()) < 0) return fail_errno("cannot write ", path);
    return {};
  };
  TRY(set("/proc/self/uid_map", concat(inner.uid, ' ', outer.uid, " 1")));
  TRY(set("/proc/self/setgroups", "deny"));
  return set("/proc/self/gid_map", concat(inner.gid, ' ', outer.gid, " 1"));
}

}  // namespace lanekeep::guard
