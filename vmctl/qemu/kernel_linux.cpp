#include <fcntl.h>
#include <sys/stat.h>

#include <csignal>

#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "vmctl/qemu/kernel.hpp"

namespace lanekeep::vm {

std::string boot_id() {
  return std::string(trim(read_file("/proc/sys/kernel/random/boot_id").value_or("?")));
}

std::string pid_namespace() { return read_link("/proc/self/ns/pid").value_or("?"); }

Result<std::string> start_time_of(pid_t pid) {
  const auto gone = tl::unexpected(Error{concat("there is no process ", pid), ESRCH});
  const auto stat = read_file(concat("/proc/", pid, "/stat"));
  if (!stat && ::kill(pid, 0) != 0 && errno == ESRCH) return gone;
  if (!stat) return fail(stat.error().message);
  // The program's name comes before these, in brackets, and may hold anything.
  const auto fields = split(stat->substr(stat->rfind(')') + 1), ' ');
  if (fields.size() < 20 || fields[0] == "Z" || fields[0] == "X") return gone;
  return fields[19];
}

std::vector<pid_t> processes_of(uid_t user) {
  std::vector<pid_t> found;
  for (const auto& name : list_folder("/proc").value_or(Strings{})) {
    const auto pid = parse_number(name);
    struct stat status {};
    if (pid && ::stat(("/proc/" + name).c_str(), &status) == 0 && status.st_uid == user) {
      found.push_back(static_cast<pid_t>(*pid));
    }
  }
  return found;
}

Strings command_line_of(pid_t pid) {
  return split(read_file(concat("/proc/", pid, "/cmdline")).value_or(""), '\0');
}

Hypervisor host_hypervisor() { return {"kvm", "KVM", "cannot open /dev/kvm"}; }

bool can_use_hypervisor() { return ::access("/dev/kvm", R_OK | W_OK) == 0 && open_file("/dev/kvm", O_RDWR); }

Diagnosis check_hypervisor() {
  if (::geteuid() == 0 && path_exists("/dev/kvm")) {
    return {"kvm", Grade::kNote,
            "root's VMs run as lanekeep-vm, and are emulated unless it can open /dev/kvm",
            "add that account to the group that owns /dev/kvm"};
  }
  if (::access("/dev/kvm", R_OK | W_OK) == 0) return {"kvm", Grade::kOk, "/dev/kvm is open to this user"};
  return {"kvm", Grade::kNote, "without KVM a VM is emulated, and much slower",
          path_exists("/dev/kvm")
              ? "run `sudo usermod -aG kvm $USER`, and log in again"
              : "turn on virtualisation in the firmware, or nested virtualisation for this machine"};
}

}  // namespace lanekeep::vm
