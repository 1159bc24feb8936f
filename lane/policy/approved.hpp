// A policy file, or a finding, takes effect only with the operator's approval of its content.
#pragma once

#include "lane/policy/policy.hpp"
#include "lane/registry/approvals.hpp"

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

// How the file is wider than when it was last approved. Empty if it never was.
Result<Strings> widened_since_approval(registry::Registry& registry, const PolicyFile& file);

// `kind` is kPlan or kScopeChange. The first is refused for a widened file, and the second for any other.
Result<registry::Approval> approve_policy(registry::Registry& registry, const PolicyFile& file,
                                          registry::ApprovalClass kind, const std::string& rollback);

// Whether it has one as it now is.
Result<bool> is_approved(registry::Registry& registry, const PolicyFile& file);

// Passes if the file needs no approval, has one as it now is, or gets a yes at the terminal.
// Returns the approvals that it rests on.
Result<std::vector<registry::Approval>> require_approval(registry::Registry& registry,
                                                         const PolicyFile& file);

// The undecided `correction` for the finding in the file at `path`.
Result<registry::Approval> read_finding(const std::string& path);

// The approval of the finding as it now is, from the registry or the terminal.
Result<registry::Approval> require_correction(registry::Registry& registry, const std::string& path);

}  // namespace lanekeep::policy
