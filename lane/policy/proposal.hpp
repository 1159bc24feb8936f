// What a project's own files suggest for its policy. Nothing of the project's is run to find out.
#pragma once

#include "lane/policy/policy.hpp"

namespace lanekeep::policy {

// Only its registries, its setup and its tests are set.
Policy propose_for(const std::string& worktree);

}  // namespace lanekeep::policy
