// What an agent may know of the environment.
//
// envscrub/ keeps credentials out of a command's environment and out of its stored output. It trusts the
// operator's rules, and no variable or output. It stops accidents, not a program that means to leak.
#pragma once

#include <string>
#include <string_view>

#include "common/wire/boundary.hpp"

namespace lanekeep::envscrub {

struct Ruling {
  bool kept = true;
  bool secret = false;  // Dropped as a credential, so its value is also worth redacting.
  std::string reason;   // Names the rule, and never the value.
};

// Names in `rules.keep` and `rules.drop` may hold `*`. A drop ignores letter case, and wins over a keep.
Ruling rule_on(std::string_view name, std::string_view value, const wire::EnvironmentRules& rules);

// The git and gh variables that keep those programs from the user's own files and from prompting.
// GH_CONFIG_DIR names a folder that need not exist; a caller that has an empty one passes it in `rules.set`.
Environment fixed_variables();

// What `rule_on` keeps, then the fixed git and gh variables, then `rules.set`.
Environment scrub(const Environment& environment, const wire::EnvironmentRules& rules);

}  // namespace lanekeep::envscrub
