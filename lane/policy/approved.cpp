#include "lane/policy/approved.hpp"

#include "common/host/console.hpp"
#include "common/host/digest.hpp"
#include "common/host/question.hpp"
#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "lane/policy/document.hpp"
#include "lane/policy/scope.hpp"

namespace lanekeep::policy {
namespace {

using registry::Approval;
using registry::ApprovalClass;

// The file's plan approval, then any scope change that came after it. The last is the one that counts.
Result<std::vector<Approval>> approvals_for(registry::Registry& registry, const PolicyFile& file) {
  const auto plan = TRY(registry::latest(registry, ApprovalClass::kPlan, file.path));
  if (!plan) return std::vector<Approval>{};
  const auto change = TRY(registry::latest(registry, ApprovalClass::kScopeChange, file.path));
  if (change && change->time >= plan->time) return std::vector{*plan, *change};
  return std::vector{*plan};
}

// A relative key file is named from the repository's root, as every path in a policy is. Its leading `..` are
// settled here, since a way that led through the work tree could be changed by the lane.
void anchor_key_files(broker::Rules& rules, const std::string& worktree) {
  constexpr std::string_view kScheme = "file:";
  for (auto& secret : rules.secrets) {
    if (!secret.from.starts_with(kScheme)) continue;
    auto path = std::string_view(secret.from).substr(kScheme.size());
    if (path.starts_with('/') || path.starts_with("~/")) continue;
    auto folder = worktree;
    for (; path.starts_with("./") || path.starts_with("../"); path.remove_prefix(path.find('/') + 1)) {
      if (path.starts_with("../")) folder = parent_of(folder);
    }
    secret.from = concat(kScheme, path_join(folder, path));
  }
}

void show(const std::string& headline, const Strings& lines) {
  console::say(headline, Tone::kWarning);
  for (const auto& line : lines) console::detail(line);
}

std::string command_to_approve(const PolicyFile& file, ApprovalClass kind) {
  return concat("`lane approve ", to_text(kind), ' ', shell_quote(file.path),
                file.policy.consequential ? " --rollback TEXT`" : "`");
}

}  // namespace

Result<PolicyFile> read_policy_file(const std::string& path, const std::string& worktree) {
  const auto bytes = read_file(path, kLongestDocument);
  if (!bytes) {
    return fail(bytes.error().message, bytes.error().code == ENOENT ? "; `lane init` writes a policy" : "");
  }
  PolicyFile file{.path = real_path(path).value_or(path), .policy = TRY(parse_policy(*bytes, path))};
  anchor_paths(file.policy.boundary, worktree, variable("HOME"));
  anchor_key_files(file.policy.broker, worktree);
  file.grants = grants(file.policy, worktree);
  file.digest = sha256_of(sha256_of(*bytes) + join(file.grants, {"\0", 1}));
  return file;
}

Result<Strings> widened_since_approval(registry::Registry& registry, const PolicyFile& file) {
  const auto before = TRY(approvals_for(registry, file));
  return before.empty() ? Strings{} : widenings(before.back().scope, scope_of(file.policy, file.grants));
}

Result<Approval> approve_policy(registry::Registry& registry, const PolicyFile& file, ApprovalClass kind,
                                const std::string& rollback) {
  const auto wider = TRY(widened_since_approval(registry, file));
  if (kind == ApprovalClass::kPlan && !wider.empty()) {
    show(file.path + " is wider than what was approved:", wider);
    return fail("that is a change of scope; to accept it, run ",
                command_to_approve(file, ApprovalClass::kScopeChange));
  }
  if (kind == ApprovalClass::kScopeChange && wider.empty()) {
    return fail(file.path, " widens no approved policy; run ",
                command_to_approve(file, ApprovalClass::kPlan));
  }
  return registry::record(registry, {.kind = kind,
                                     .subject = file.path,
                                     .digest = file.digest,
                                     .content = wider.empty() ? to_text(file.policy) : join(wider, "\n"),
                                     .decision = registry::Decision::kYes,
                                     .rollback = rollback,
                                     .scope = scope_of(file.policy, file.grants),
                                     .consequential = file.policy.consequential});
}

Result<bool> is_approved(registry::Registry& registry, const PolicyFile& file) {
  const auto approvals = TRY(approvals_for(registry, file));
  return !approvals.empty() && approvals.back().digest == file.digest;
}

Result<std::vector<Approval>> require_approval(registry::Registry& registry, const PolicyFile& file) {
  auto before = TRY(approvals_for(registry, file));
  if (!before.empty() && before.back().digest == file.digest) return before;
  const auto wider = TRY(widened_since_approval(registry, file));
  if (wider.empty() && file.grants.empty() && !file.policy.consequential) return std::vector<Approval>{};

  const auto kind = wider.empty() ? ApprovalClass::kPlan : ApprovalClass::kScopeChange;
  const auto problem =
      concat(file.path, before.empty() ? " is not approved" : " has changed since it was approved");
  // A rollback is stated on the command line, so a consequential plan is not asked about.
  const bool asks = question::can_ask() && !file.policy.consequential;
  if (!wider.empty()) show(file.path + " is wider than what was approved:", wider);
  if (wider.empty() && asks) show(problem + ". It lets a lane:", file.grants);
  if (asks && TRY(question::confirm("Approve it?"))) {
    TRY(approve_policy(registry, file, kind, ""));
    return approvals_for(registry, file);
  }
  const auto why =
      !wider.empty() ? "is wider"
      : file.grants.empty()
          ? "is marked consequential"
          : concat("lets a lane ", file.grants.front(),
                   file.grants.size() > 1 ? concat(" (and ", file.grants.size() - 1, " more)") : "");
  return fail(problem, ", and ", why, "; read it, then run ", command_to_approve(file, kind));
}

Result<Approval> read_finding(const std::string& path) {
  const auto bytes = TRY(read_file(path, kLongestDocument));
  const std::string text(trim(without_bom(bytes)));
  if (text.empty()) return fail(path, " is empty; write the finding in it");
  if (text.find('\0') != std::string::npos) return fail(path, " is not UTF-8 text; save the finding as that");
  return Approval{.kind = ApprovalClass::kCorrection,
                  .subject = real_path(path).value_or(path),
                  .digest = sha256_of(bytes),
                  .content = text};
}

Result<Approval> require_correction(registry::Registry& registry, const std::string& path) {
  auto finding = TRY(read_finding(path));
  auto before = TRY(registry::latest(registry, finding.kind, finding.subject)).value_or(Approval{});
  if (before.is_given() && before.digest == finding.digest) return before;
  const auto problem = concat("the finding in ", finding.subject,
                              before.is_given() ? " has changed since it was approved" : " is not approved");
  if (question::can_ask()) {
    show(problem + ':', split(finding.content, '\n'));
    finding.decision = registry::Decision::kYes;
    finding.lane = before.lane;
    if (TRY(question::confirm("Make it a lane?"))) return registry::record(registry, finding);
  }
  return fail(problem, "; read it, then run `lane approve correction ", shell_quote(finding.subject), '`');
}

}  // namespace lanekeep::policy
