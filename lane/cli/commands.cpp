#include "lane/cli/commands.hpp"

namespace lanekeep::cli {

std::vector<Command> all_commands() {
  std::vector<Command> commands;
  for (const auto make :
       {run_command,         resume_command, list_command,        show_command,        diff_command,
        log_command,         report_command, apply_command,       undo_command,        redo_command,
        amend_command,       stop_command,   discard_command,     prune_command,       init_command,
        brief_command,       doctor_command, explain_git_command, explain_env_command, explain_net_command,
        explain_path_command}) {
    commands.push_back(make());
  }
  for (const auto make : {gate_commands, approve_commands, image_commands, vm_commands}) {
    for (auto& command : make()) commands.push_back(std::move(command));
  }
  return commands;
}

}  // namespace lanekeep::cli
