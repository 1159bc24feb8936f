#pragma once

#include "lane/cli/command.hpp"

namespace lanekeep::cli {

// The commands, with what is to be said of `lane` as a whole.
usage::Manual manual_of(const std::vector<Command>& commands);

}  // namespace lanekeep::cli
