#include "vmctl/qemu/vz_seal.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include "common/sys/inheritance.hpp"

namespace lanekeep::vm {
namespace {

sockaddr_in loopback_address(std::uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

}  // namespace

// The last rule that matches decides. The system's resolver would send a query for any name that it is given.
std::string vz_profile(std::uint16_t ssh_port) {
  return concat(
      "(version 1)(allow default)", R"((deny network-outbound (remote ip "*:*")))",
      R"((deny network-outbound (remote unix-socket (path-literal "/private/var/run/mDNSResponder"))))",
      R"((deny mach-lookup (global-name "com.apple.dnssd.service")))",
      R"((allow network-outbound (remote tcp "localhost:)", ssh_port, "\"))");
}

Result<LoopbackSocket> open_on_loopback(int type) {
  auto socket = socket_cloexec(AF_INET, type);
  auto address = loopback_address(0);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (!socket || ::bind(socket.get(), generic, size) != 0 ||
      (type == SOCK_STREAM && ::listen(socket.get(), 4) != 0) ||
      ::getsockname(socket.get(), generic, &size) != 0) {
    return fail_errno("cannot listen on the host's loopback to check the VM's seal");
  }
  return LoopbackSocket{std::move(socket), ntohs(address.sin_port)};
}

Result<> check_confined() {
  for (const int type : {SOCK_STREAM, SOCK_DGRAM}) {
    const auto canary = TRY(open_on_loopback(type));
    const auto sender = socket_cloexec(AF_INET, type);
    const auto address = loopback_address(canary.port);
    const auto* generic = reinterpret_cast<const sockaddr*>(&address);
    const bool sent = type == SOCK_STREAM ? ::connect(sender.get(), generic, sizeof address) == 0
                                          : ::sendto(sender.get(), "?", 1, 0, generic, sizeof address) == 1;
    // Any other failure says nothing of the sandbox.
    if (sent || errno != EPERM) {
      return fail("the sandbox does not keep Lima from ", type == SOCK_STREAM ? "TCP" : "UDP",
                  ", so the VM could not be sealed; unset LANEKEEP_VM_TYPE, to use QEMU");
    }
  }
  return {};
}

}  // namespace lanekeep::vm
