#pragma once

#include "vmctl/cli/command.hpp"

namespace lanekeep::cli {

// lane image build|list|verify|rm|layer
std::vector<Command> image_commands();

}  // namespace lanekeep::cli
