// The subcommands that decide what lands.
#pragma once

#include "vmctl/cli/command.hpp"

namespace lanekeep::cli {

std::vector<Command> gate_commands();

}  // namespace lanekeep::cli
