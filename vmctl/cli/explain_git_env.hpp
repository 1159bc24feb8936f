#pragma once

#include "common/wire/boundary.hpp"
#include "vmctl/cli/command.hpp"

namespace lanekeep::cli {

Command explain_git_command();
Command explain_env_command();

// Prints the ruling on the NAME in `arguments`, under `rules` and any --keep and --drop. 0 if it is kept.
Result<int> explain_env(const Arguments& arguments, wire::EnvironmentRules rules);

}  // namespace lanekeep::cli
