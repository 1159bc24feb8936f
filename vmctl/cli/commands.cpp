#include "vmctl/cli/changes.hpp"
#include "vmctl/cli/explain_git_env.hpp"
#include "vmctl/cli/explain_net.hpp"
#include "vmctl/cli/gate_commands.hpp"
#include "vmctl/cli/guard_commands.hpp"
#include "vmctl/cli/lane_commands.hpp"
#include "vmctl/cli/parser.hpp"
#include "vmctl/image/image.hpp"
#include "vmctl/provider/lima/lima.hpp"

namespace lanekeep::cli {

std::vector<Command> all_commands() {
  std::vector<Command> commands{run_command(),     resume_command(), list_command(), show_command(),
                                report_command(),  amend_command(),  log_command(),  stop_command(),
                                discard_command(), prune_command(),  init_command(), brief_command()};
  for (auto& command : gate_commands()) commands.push_back(std::move(command));
  for (auto& command : approve_commands()) commands.push_back(std::move(command));
  commands.push_back(explain_git_command());
  commands.push_back(explain_env_command());
  commands.push_back(explain_net_command());
  commands.push_back(explain_path_command());
  commands.push_back(doctor_command());
  commands.push_back(diff_command());
  commands.push_back(apply_command());
  commands.push_back(undo_command());
  for (auto& command : image_commands()) commands.push_back(std::move(command));
  for (auto& command : vm_commands()) commands.push_back(std::move(command));
  return commands;
}

}  // namespace lanekeep::cli
