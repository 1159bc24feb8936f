// Proof, at every start, that the seal is on. Should Lima ever run QEMU without lane-qemu, nothing else
// would show it.
#pragma once

#include "common/wire/contract.hpp"
#include "vmctl/entry.hpp"
#include "vmctl/qemu/process.hpp"

namespace lanekeep::vm {

// The VM's running QEMU, or with vz, Lima's host agent.
std::optional<Process> qemu_of(const Entry& entry);

// Has guest root try a listener on the host's loopback, and reads the arguments that QEMU really has.
Result<> check_seal(const Entry& entry, std::chrono::milliseconds patience);

// The rows `machine` and `seal`, for a VM that has passed that check.
wire::Contract contract_of(const Entry& entry);

}  // namespace lanekeep::vm
