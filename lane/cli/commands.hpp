// The subcommands of `lane`. Each is defined in the file named after it, beside what it does.
//
// lane/cli/ reads the operator's words, calls the parts below it and prints the result. It trusts the flags
// and the answers typed at the terminal, and shows whatever came from a lane only as text.
#pragma once

#include "lane/cli/command.hpp"

namespace lanekeep::cli {

inline const Option kLaneOperand{"LANE",
                                 "",
                                 "A lane's name (default: last, which is this repository's latest)",
                                 Count::kOptional,
                                 {"last"}};

inline std::string lane_named(const Arguments& arguments) { return arguments.get("LANE", "last"); }

// All of them, in the order in which `lane help all` lists them.
std::vector<Command> all_commands();

// Parses `words` (without the program's name), runs the command that they name, and returns the exit status.
int dispatch(const std::vector<Command>& commands, Strings words);

// For a shell to offer: the lanes, requests, VMs, images or presets that `option` could name just now.
// It makes no state where there is none, and keeps quiet about any failure.
std::vector<usage::Term> existing_values(const usage::Form& form, const usage::Option& option);

std::vector<Command> front_door_commands();  // `lane claude` and its like, and `lane login`.
Command run_command();
Command resume_command();
Command list_command();
Command status_command();
Command timeline_command();
Command rewind_command();
Result<std::uint64_t> turn_named(const Arguments& arguments, const std::string& flag);
Command path_command();
Command show_command();
Command diff_command();
Command log_command();
Command report_command();
Command apply_command();
Command undo_command();
Command redo_command();
Command amend_command();
Command stop_command();
Command discard_command();
Command prune_command();
Command init_command();
Command brief_command();
Command doctor_command();
std::vector<Command> gate_commands();
std::vector<Command> approve_commands();
std::vector<Command> image_commands();
std::vector<Command> vm_commands();  // And `lane reap`.
Command explain_git_command();
Command explain_env_command();
Command explain_net_command();
Command explain_path_command();

}  // namespace lanekeep::cli
