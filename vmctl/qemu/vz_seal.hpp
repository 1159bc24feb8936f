// The seal of a VM that Lima runs with vz, Apple's Virtualization framework.
//
// Lima always gives such a VM a network, and has no setting that restricts it. But that network is a stack in
// Lima's host agent, which makes each of the guest's connections itself. So the host agent runs in a sandbox
// of the Mac's, in which it can connect only to the guest's own ssh port.
#pragma once

#include "common/sys/result.hpp"
#include "common/sys/unique_fd.hpp"

namespace lanekeep::vm {

// For sandbox-exec.
std::string vz_profile(std::uint16_t ssh_port);

// Fails unless the kernel forbids this process to send to sockets of its own on the loopback, by TCP and by
// UDP.
Result<> check_confined();

struct LoopbackSocket {
  UniqueFd socket;
  std::uint16_t port = 0;
};

// On a free port. `type` is SOCK_STREAM, for one that listens, or SOCK_DGRAM.
Result<LoopbackSocket> open_on_loopback(int type);

}  // namespace lanekeep::vm
