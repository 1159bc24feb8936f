// What running a VM asks of the host's kernel: its table of processes, and its hypervisor.
#pragma once

#include <sys/types.h>

#include <vector>

#include "common/host/diagnosis.hpp"
#include "common/sys/result.hpp"

namespace lanekeep::vm {

// None of these three holds a slash.
std::string boot_id();
std::string pid_namespace();
// Fails with ESRCH for a process that has ended, collected or not.
Result<std::string> start_time_of(pid_t pid);

std::vector<pid_t> processes_of(uid_t user);

// Empty once the process has ended.
Strings command_line_of(pid_t pid);

struct Hypervisor {
  const char* accelerator;  // QEMU's name for it.
  const char* name;
  const char* lack;  // Follows "the account NAME".
};
Hypervisor host_hypervisor();

// Whether this account can.
bool can_use_hypervisor();
Diagnosis check_hypervisor();

}  // namespace lanekeep::vm
