// What a VM needs from the host: Lima, QEMU, ssh, and an account to run them as.
#pragma once

#include "common/host/notice.hpp"
#include "common/sys/install.hpp"
#include "common/sys/spawn.hpp"
#include "image/builder/architecture.hpp"
#include "vmctl/settings.hpp"

namespace lanekeep::vm {

// Absolute paths.
struct HostPrograms {
  std::string limactl;
  std::string qemu;  // With vz, the Mac's sandbox-exec: either is what lane-qemu starts.
  bool vz = false;
  std::string firmware;  // QEMU's own UEFI firmware. Empty where Lima needs none, or knows where it is.
  std::string lane_qemu;
  std::string search_path;  // For what Lima itself runs: ssh, ssh-keygen, qemu-img and sysctl.
};

// Each failure names what is missing and how to get it.
Result<HostPrograms> find_programs(const Install& install, const image::Architecture& architecture,
                                   const Settings& settings);

// The UEFI firmware that came with the program `qemu`, or else the one in `home`; empty if there is none.
std::string firmware_of(const std::string& qemu, const image::Architecture& architecture,
                        const std::string& home);

// Lima does not run as root, and a hypervisor should not. For root this is $LANEKEEP_VM_USER, else the
// system account lanekeep-vm, which is made if need be. Everyone else's VMs run as themselves.
Result<Account> vm_account(const Settings& settings, const Notify& notify);

// `program`, to be run as `account`, away from the terminal, and never for longer than this process.
Program run_as(const Account& account, Program program);

// Whether `account` can read and run `path`, going by the mode bits of each folder on the way.
bool can_reach(const Account& account, const std::string& path);

// Makes the content of `source` readable at `target`: by a hard link where that will do, else by a copy.
Result<> share_file(const std::string& source, const std::string& target, mode_t mode);

// A VM outlives this process, and must not keep open a pipe or a lock that our caller handed down.
void withhold_inherited_descriptors();

}  // namespace lanekeep::vm
