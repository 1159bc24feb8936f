// Turns the QEMU command line that Lima wrote into one that gives the guest no way to the host.
#pragma once

#include "common/sys/result.hpp"

namespace lanekeep::vm {

// What `lane` tells lane-qemu, through Lima's environment.
inline constexpr const char* kFolderVariable = "LANEKEEP_QEMU_FOLDER";
inline constexpr const char* kProgramVariable = "LANEKEEP_QEMU_PROGRAM";
inline constexpr const char* kAcceleratorVariable = "LANEKEEP_QEMU_ACCELERATOR";

// Whether Lima is only asking what QEMU can do.
bool is_inquiry(const Strings& arguments);

// `accelerator` is "kvm", "hvf" or "tcg". Fails on anything that would share a host path or another network.
Result<Strings> sealed(const Strings& arguments, std::string_view accelerator);

// Whether these are the arguments of a sealed machine.
bool is_sealed(const Strings& arguments);

// The host port that leads to the guest's sshd; 0 if there is none.
std::uint16_t ssh_port_in(const Strings& arguments);

// The files that the guest's consoles write to.
Strings console_logs_in(const Strings& arguments);

}  // namespace lanekeep::vm
