#pragma once

#include "vmctl/cli/command.hpp"

namespace lanekeep::cli {

Command explain_git_command();
Command explain_env_command();

}  // namespace lanekeep::cli
