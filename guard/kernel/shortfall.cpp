// What to tell a user whose kernel lacks something, and how to get it.
#include <linux/seccomp.h>
#include <sys/prctl.h>

#include <array>

#include "common/sys/file.hpp"
#include "common/sys/install.hpp"
#include "common/sys/quote.hpp"
#include "guard/kernel/features.hpp"

namespace lanekeep::guard {
namespace {

bool setting_is(const char* path, std::string_view value) {
  return trim(read_file(path).value_or("")) == value;
}

// By Ubuntu's rule, or by the profile that this process is under.
bool apparmor_restricts() {
  return setting_is("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1") ||
         contains(read_file("/proc/self/attr/apparmor/current").value_or(""), "(enforce)");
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
  if (!features.mounts && !(filtered && contained) && apparmor_restricts()) {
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

}  // namespace lanekeep::guard
