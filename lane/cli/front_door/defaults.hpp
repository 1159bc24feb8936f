// The policies that the front door reads without being told to.
//
// lane/cli/front_door/ is `lane claude` and its like: `lane run` with other defaults, and a question at the
// end. It trusts the operator's config file, and a repository's only once the operator has seen it.
#pragma once

#include "lane/policy/policy.hpp"
#include "lane/registry/registry.hpp"

namespace lanekeep::cli {

// From $XDG_CONFIG_HOME/lanekeep/config.jsonc. Empty where there is none.
Result<policy::Policy> personal_defaults(const std::string& worktree);

// The path of the work tree's lane.jsonc, if there is one and the operator wants it as it now is. It asks at
// most once for each content.
Result<std::optional<std::string>> offer_repository_policy(registry::Registry& registry,
                                                           const std::string& worktree);

}  // namespace lanekeep::cli
