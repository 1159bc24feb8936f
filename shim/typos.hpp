// A subcommand that git does not have, but that one typo explains.
#pragma once

#include "shim/ruling.hpp"

namespace lanekeep::shim {

// Always a refusal: the shim runs no guess. It counts as a read only if every likely meaning is one.
Ruling rule_on_unknown_command(Words command);

}  // namespace lanekeep::shim
