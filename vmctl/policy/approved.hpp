// A policy file takes effect only with the operator's approval of what it grants.
#pragma once

#include "vmctl/policy/policy.hpp"
#include "vmctl/registry/registry.hpp"

namespace lanekeep::policy {

struct PolicyFile {
  std::string path;  // Absolute, free of symlinks.
  Policy policy;     // With anchored paths.
  Strings grants;
  // Of the file's bytes and of the grants, since a path can be made to lead elsewhere.
  std::string digest;
};

// Relative paths in the file start at `worktree`.
Result<PolicyFile> read_policy_file(const std::string& path, const std::string& worktree);

Result<> approve_plan(registry::Registry& registry, const PolicyFile& file);

// Passes if the file grants nothing, is approved as it now is, or gets a yes at the terminal.
Result<> require_approval(registry::Registry& registry, const PolicyFile& file);

}  // namespace lanekeep::policy
