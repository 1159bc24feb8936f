// The ledger of containers: one file each, in containers/ under lanekeep's state. A container is in it before
// anything of it exists, and until nothing does.
#pragma once

#include "lane/machine/choice.hpp"
#include "vmctl/fleet.hpp"

namespace lanekeep::machine {

struct ContainerEntry {
  std::string name;
  std::string lane;
  Choice choice;
  std::string worktree;  // The host's.
  Environment aim;       // The variables that told the client which engine to use.
  vm::Lease lease;
};

Environment aim_in(const Environment& environment);

Result<> save_container(const ContainerEntry& entry);
Result<> forget_container(const std::string& name);
Result<ContainerEntry> decode_container(std::string_view text);

// Removes each container whose owner or lifetime has ended. With `only`, other engines are not asked.
Result<vm::Reaped> reap_containers(std::optional<Kind> only = std::nullopt);

}  // namespace lanekeep::machine
