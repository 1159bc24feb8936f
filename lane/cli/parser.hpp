#pragma once

#include <vector>

#include "lane/cli/command.hpp"

namespace lanekeep::cli {

// Parses `words` (without the program's name), runs the command that they name, and returns the exit status.
int dispatch(const std::vector<Command>& commands, Strings words);

}  // namespace lanekeep::cli
