// The subcommands that start lanes and look after them.
#pragma once

#include "vmctl/cli/command.hpp"

namespace lanekeep::cli {

inline const Option kLaneOperand{"LANE", "", "A lane's name, or `last` for this repository's latest",
                                 Count::kRequired};
inline const Option kJsonFlag{"--json", "", "Print JSON"};

Command run_command();
Command resume_command();
Command amend_command();
Command report_command();
Command prune_command();
Command list_command();
Command show_command();
Command log_command();
Command stop_command();
Command discard_command();
Command init_command();
Command brief_command();
std::vector<Command> approve_commands();

}  // namespace lanekeep::cli
