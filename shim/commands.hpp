// What a git command does, from its own words alone.
#pragma once

#include <optional>

#include "shim/ruling.hpp"

namespace lanekeep::shim {

// `command` is the subcommand and its arguments. Empty when the shim does not know the subcommand.
std::optional<Ruling> rule_on_command(Words command);

}  // namespace lanekeep::shim
