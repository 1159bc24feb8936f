#include "vmctl/cli/explain_net.hpp"
#include "vmctl/cli/parser.hpp"

namespace lanekeep::cli {

std::vector<Command> all_commands() {
  std::vector<Command> commands;
  commands.push_back(explain_net_command());
  return commands;
}

}  // namespace lanekeep::cli
