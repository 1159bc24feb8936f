#pragma once

#include "vmctl/cli/command.hpp"

namespace lanekeep::cli {

Command doctor_command();
Command explain_path_command();

}  // namespace lanekeep::cli
