#include "vmctl/policy/approved.hpp"

#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "vmctl/base/console.hpp"
#include "vmctl/base/digest.hpp"
#include "vmctl/base/question.hpp"
#include "vmctl/policy/document.hpp"
#include "vmctl/registry/approvals.hpp"

namespace lanekeep::policy {

Result<PolicyFile> read_policy_file(const std::string& path, const std::string& worktree) {
  const auto bytes = read_file(path, kLongestDocument);
  if (!bytes) {
    return fail(bytes.error().message, bytes.error().code == ENOENT ? "; `lane init` writes a policy" : "");
  }
  PolicyFile file{.path = real_path(path).value_or(path), .policy = TRY(parse_policy(*bytes, path))};
  anchor_paths(file.policy.boundary, worktree, variable("HOME"));
  file.grants = grants(file.policy, worktree);
  file.digest = sha256_of(sha256_of(*bytes) + join(file.grants, {"\0", 1}));
  return file;
}

Result<> approve_plan(registry::Registry& registry, const PolicyFile& file) {
  return registry::record(registry, {.kind = registry::ApprovalClass::kPlan,
                                     .subject = file.path,
                                     .digest = file.digest,
                                     .content = to_text(file.policy),
                                     .decision = registry::Decision::kYes});
}

Result<> require_approval(registry::Registry& registry, const PolicyFile& file) {
  if (file.grants.empty()) return {};
  const auto before = TRY(registry::latest(registry, registry::ApprovalClass::kPlan, file.path));
  if (before && before->digest == file.digest && before->decision == registry::Decision::kYes) return {};
  const auto problem = concat(file.path, before ? " has changed since it was approved" : " is not approved");
  if (question::can_ask()) {
    console::say(problem + ". It lets a lane:", console::Tone::kWarning);
    for (const auto& grant : file.grants) console::detail(grant);
    if (TRY(question::confirm("Approve it?"))) return approve_plan(registry, file);
  }
  return fail(problem, ", and lets a lane ", file.grants.front(),
              file.grants.size() > 1 ? concat(" (and ", file.grants.size() - 1, " more)") : "",
              "; read it, then run `lane approve plan ", shell_quote(file.path), '`');
}

}  // namespace lanekeep::policy
