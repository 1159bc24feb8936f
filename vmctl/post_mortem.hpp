// Why a VM stopped, from what its console, Lima and lane-qemu wrote. None of that text is trusted.
#pragma once

#include "vmctl/entry.hpp"

namespace lanekeep::vm {

// The end of the guest's console.
std::string console_of(const Layout& layout);

// Why the VM has stopped, or empty if it is running. Lima says "Running" even after a panic.
std::string why_stopped(const Entry& entry);

// `error`, with the reason added if the VM has stopped.
Error explained(const Entry& entry, Error error);

// Why a boot has come to an end. The code is EAGAIN if it lost a race that another try may well win.
Error boot_failure(const Layout& layout);

// The end of each of the VM's logs, safe to show in a terminal. Empty if it never got to write one.
std::string logs_of(const Layout& layout);

}  // namespace lanekeep::vm
