#include <libproc.h>
#include <sys/sysctl.h>

#include <array>
#include <climits>

#include "vmctl/qemu/kernel.hpp"
#include "vmctl/qemu/procargs.hpp"

namespace lanekeep::vm {

std::string boot_id() {
  std::array<char, 64> id{};
  auto size = id.size() - 1;
  return ::sysctlbyname("kern.bootsessionuuid", id.data(), &size, nullptr, 0) == 0 ? id.data() : "?";
}

std::string pid_namespace() { return "host"; }

Result<std::string> start_time_of(pid_t pid) {
  std::array name{CTL_KERN, KERN_PROC, KERN_PROC_PID, pid};
  kinfo_proc info{};
  auto size = sizeof info;
  if (::sysctl(name.data(), name.size(), &info, &size, nullptr, 0) != 0) {
    return fail_errno("cannot look up process ", pid);
  }
  // An id that is not in use gives an empty answer.
  if (size == 0 || info.kp_proc.p_stat == SZOMB) {
    return tl::unexpected(Error{concat("there is no process ", pid), ESRCH});
  }
  return concat(info.kp_proc.p_starttime.tv_sec, '.', info.kp_proc.p_starttime.tv_usec);
}

std::vector<pid_t> processes_of(uid_t user) {
  std::vector<pid_t> found(100'000);  // Ids end at 99,999.
  const int bytes =
      ::proc_listpids(PROC_UID_ONLY, user, found.data(), static_cast<int>(found.size() * sizeof(pid_t)));
  found.resize(bytes > 0 ? bytes / sizeof(pid_t) : 0);
  return found;
}

Strings command_line_of(pid_t pid) {
  std::array name{CTL_KERN, KERN_PROCARGS2, pid};
  std::string block(ARG_MAX, '\0');
  auto size = block.size();
  if (::sysctl(name.data(), name.size(), block.data(), &size, nullptr, 0) != 0) return {};
  return arguments_in_procargs({block.data(), size});
}

Hypervisor host_hypervisor() { return {"hvf", "HVF", "cannot use Apple's hypervisor"}; }

bool can_use_hypervisor() {
  int supported = 0;
  auto size = sizeof supported;
  return ::sysctlbyname("kern.hv_support", &supported, &size, nullptr, 0) == 0 && supported != 0;
}

Diagnosis check_hypervisor() {
  if (can_use_hypervisor()) return {"hvf", Grade::kOk, "Apple's hypervisor is available"};
  return {"hvf", Grade::kNote, "without Apple's hypervisor a VM is emulated, and much slower",
          "turn on nested virtualisation for this machine"};
}

}  // namespace lanekeep::vm
