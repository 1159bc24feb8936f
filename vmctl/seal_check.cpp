#include "vmctl/seal_check.hpp"

#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#include "common/sys/inheritance.hpp"
#include "common/sys/path.hpp"
#include "image/builder/layer.hpp"
#include "vmctl/guest.hpp"
#include "vmctl/qemu/seal.hpp"

namespace lanekeep::vm {
namespace {

struct Listener {
  UniqueFd socket;
  std::uint16_t port = 0;
};

Result<Listener> listen_on_loopback() {
  auto socket = socket_cloexec(AF_INET, SOCK_STREAM);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (!socket || ::bind(socket.get(), generic, size) != 0 || ::listen(socket.get(), 4) != 0 ||
      ::getsockname(socket.get(), generic, &size) != 0) {
    return fail_errno("cannot listen on the host's loopback to check the VM's seal");
  }
  return Listener{std::move(socket), ntohs(address.sin_port)};
}

tl::unexpected<Error> unsealed(std::string_view sign) {
  return fail("the VM's network is not sealed (", sign,
              "), so it was not used; this Lima does not start QEMU ", "as lanekeep asks, so use Lima 2.0");
}

}  // namespace

std::optional<Process> qemu_of(const Entry& entry) {
  for (auto& process : processes_serving(entry.layout.folder, entry.account.uid)) {
    if (name_of(process.argv[0]).starts_with("qemu-system")) return std::move(process);
  }
  return std::nullopt;
}

Result<> check_seal(const Entry& entry, std::chrono::milliseconds patience) {
  // Meanwhile the agent's connection is made, ready for its first command.
  auto first_call = ssh_program(entry, GuestUser::kAgent, {kGuestProgram});
  first_call.streams = {-1, -1, -1};
  auto connecting = TRY(spawn(first_call));

  const auto canary = TRY(listen_on_loopback());
  const auto probe = ssh_program(entry, GuestUser::kRoot, {image::kRootHelper, "probe", concat(canary.port)});
  const auto answer = output_of(probe, {.timeout = patience});
  if (!answer) return fail("cannot check the VM's seal: ", answer.error().message);
  pollfd visited{.fd = canary.socket.get(), .events = POLLIN};
  if (*answer == "reached\n" || ::poll(&visited, 1, 0) > 0) return unsealed("it reached the host's loopback");
  if (*answer != "unreachable\n") return fail("cannot check the VM's seal: the guest gave no answer");
  const auto qemu = qemu_of(entry);
  if (!qemu || !is_sealed(qemu->argv)) return unsealed("QEMU's arguments lack it");
  TRY(connecting.wait());
  return {};
}

}  // namespace lanekeep::vm
