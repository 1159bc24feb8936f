#include "vmctl/cli/parser.hpp"

namespace lanekeep::cli {

std::vector<Command> all_commands() {
  std::vector<Command> commands;
  return commands;
}

}  // namespace lanekeep::cli
