#include "vmctl/seal_check.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include "common/sys/path.hpp"
#include "image/builder/layer.hpp"
#include "vmctl/guest.hpp"
#include "vmctl/qemu/kernel.hpp"
#include "vmctl/qemu/seal.hpp"
#include "vmctl/qemu/vz_seal.hpp"

namespace lanekeep::vm {
namespace {

tl::unexpected<Error> unsealed(std::string_view sign) {
  return fail("the VM's network is not sealed (", sign,
              "), so it was not used; this Lima does not start the VM as lanekeep asks, so use Lima 2.0");
}

}  // namespace

std::optional<Process> qemu_of(const Entry& entry) {
  for (auto& process : processes_serving(entry.layout.folder, entry.account.uid)) {
    const auto program = name_of(process.argv[0]);
    if (entry.vz ? program == "limactl" && std::ranges::count(process.argv, "hostagent") > 0
                 : program.starts_with("qemu-system"))
      return std::move(process);
  }
  return std::nullopt;
}

Result<> check_seal(const Entry& entry, std::chrono::milliseconds patience) {
  // Meanwhile the agent's connection is made, ready for its first command.
  auto first_call = ssh_program(entry, GuestUser::kAgent, {kGuestProgram});
  first_call.streams = {-1, -1, -1};
  auto connecting = TRY(spawn(first_call));

  const auto canary = TRY(open_on_loopback(SOCK_STREAM));
  const auto probe = ssh_program(entry, GuestUser::kRoot, {image::kRootHelper, "probe", concat(canary.port)});
  const auto answer = output_of(probe, {.timeout = patience});
  if (!answer) return fail("cannot check the VM's seal: ", answer.error().message);
  pollfd visited{.fd = canary.socket.get(), .events = POLLIN};
  if (*answer == "reached\n" || ::poll(&visited, 1, 0) > 0) return unsealed("it reached the host's loopback");
  if (*answer != "unreachable\n") return fail("cannot check the VM's seal: the guest gave no answer");
  const auto qemu = qemu_of(entry);
  // With vz, lane-qemu has tried the sandbox from within before it let Lima start.
  if (!entry.vz && (!qemu || !is_sealed(qemu->argv))) return unsealed("QEMU's arguments lack it");
  TRY(connecting.wait());
  return {};
}

wire::Contract contract_of(const Entry& entry) {
  const auto qemu = entry.emulated ? "QEMU (emulated)" : concat("QEMU with ", host_hypervisor().name);
  return {
      {"machine", wire::Status::kEnforced, concat("Lima ", entry.lima_version, ", ", entry.vz ? "vz" : qemu),
       concat("own kernel, fresh disk, no host mount; ", describe(entry.size))},
      {"seal", wire::Status::kEnforced,
       entry.vz ? "a sandbox around Lima's network" : "QEMU's restricted network",
       "guest root could not reach a listener on the host's loopback"}};
}

}  // namespace lanekeep::vm
