// A lane in a container of its own. The container keeps the host's files, processes and sockets away, and the
// guard adds what the engine's system call filter lets it. Everything here is found by looking from inside.
#pragma once

#include "common/wire/contract.hpp"
#include "guard/limits/cgroup.hpp"

namespace lanekeep::guard {

struct Blueprint;

// Whether this process's network has no interface that is up, but the loopback.
bool has_only_loopback();
// Moves this process to such a network, where the engine allows user namespaces. Otherwise it does nothing.
void try_to_leave_network();

// The limits that the container's cgroup keeps.
wire::Limits limits_of_container();
// Those of `wanted` that need no more keeping.
Controllers kept_by(const wire::Limits& container, const wire::Limits& wanted);
bool container_ran_out_of_memory();

// Rewrites the rows that the container changes. Fails if the lane would have a network, and, unless the
// effort is kBestEffort, if a work tree that is to be read-only could be written.
Result<> report_container(wire::Contract& contract, const Blueprint& blueprint, wire::Effort effort);

}  // namespace lanekeep::guard
