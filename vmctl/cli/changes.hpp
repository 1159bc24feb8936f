// The commands that show and land what a lane changed.
#pragma once

#include "vmctl/cli/command.hpp"

namespace lanekeep::cli {

Command diff_command();
Command apply_command();

}  // namespace lanekeep::cli
