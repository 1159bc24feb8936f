// A container of a lane's own, under Docker, Podman or Kubernetes.
#pragma once

#include "lane/machine/machine.hpp"

namespace lanekeep::machine {

Result<std::unique_ptr<Machine>> new_container(Choice& choice, const Needs& needs, const Notify& notify);

}  // namespace lanekeep::machine
