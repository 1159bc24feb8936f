// Other processes. A process id alone names nothing for long, since ids are used again.
#pragma once

#include <sys/types.h>

#include <vector>

#include "vmctl/qemu/kernel.hpp"

namespace lanekeep::vm {

// Names one process for all time: the boot, the id's namespace, the id and the start time.
Result<std::string> token_of(pid_t pid);

// False where that cannot be known, as for a process of another container. Of several tokens, joined by `+`,
// all must have ended.
bool has_ended(std::string_view token);

struct Process {
  pid_t pid = 0;
  Strings argv;
};

// Whether a command line is that of Lima, QEMU or ssh, at work in the VM's folder. A pager on one of the
// VM's logs is not.
bool serves(const Strings& argv, std::string_view folder);

// The processes of `user` that serve the VM in `folder`. Lima's pid files are no basis for this: they are
// missing early on, and stale after a reboot.
std::vector<Process> processes_serving(const std::string& folder, uid_t user);

}  // namespace lanekeep::vm
