#include "vmctl/registry/approvals.hpp"

#include <pwd.h>

#include <algorithm>
#include <array>

#include "common/sys/units.hpp"

namespace lanekeep::registry {
namespace {

constexpr std::array<std::string_view, 5> kClassNames{"plan", "scope-change", "runtime", "merge",
                                                      "correction"};
constexpr std::array<std::string_view, 5> kDecisionNames{"pending", "yes", "yes-for-lane", "no", "lapsed"};

std::string operator_name() {
  const passwd* entry = ::getpwuid(::getuid());
  return entry != nullptr ? entry->pw_name : concat("uid ", ::getuid());
}

Result<std::vector<Approval>> select_approvals(Registry& registry, std::string_view condition,
                                               const Strings& values) {
  std::vector<Approval> approvals;
  for (const auto& row :
       TRY(registry.database().query(concat("SELECT class, subject, digest, content, decision, who, time, "
                                            "rollback FROM approvals AS a WHERE ",
                                            condition),
                                     values))) {
    const auto* kind = std::ranges::find(kClassNames, row[0]);
    const auto* decision = std::ranges::find(kDecisionNames, row[4]);
    if (kind == kClassNames.end() || decision == kDecisionNames.end()) {
      return fail("the registry's approval of ", row[1],
                  " is damaged; restore the registry, or move it aside");
    }
    approvals.push_back({static_cast<ApprovalClass>(kind - kClassNames.begin()), row[1], row[2], row[3],
                         static_cast<Decision>(decision - kDecisionNames.begin()), row[5], row[6], row[7]});
  }
  return approvals;
}

}  // namespace

std::string_view to_text(ApprovalClass kind) { return kClassNames.at(static_cast<std::size_t>(kind)); }
std::string_view to_text(Decision decision) { return kDecisionNames.at(static_cast<std::size_t>(decision)); }

Result<> record(Registry& registry, Approval approval) {
  const bool decided = approval.decision != Decision::kPending && approval.decision != Decision::kLapsed;
  TRY(registry.database().query(
      "INSERT INTO approvals (class, subject, digest, content, decision, who, time, rollback) "
      "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
      {std::string(to_text(approval.kind)), std::move(approval.subject), std::move(approval.digest),
       std::move(approval.content), std::string(to_text(approval.decision)), decided ? operator_name() : "",
       timestamp(), std::move(approval.rollback)}));
  return {};
}

Result<std::optional<Approval>> latest(Registry& registry, ApprovalClass kind, const std::string& subject) {
  auto found = TRY(select_approvals(registry, "class = ? AND subject = ? ORDER BY id DESC LIMIT 1",
                                    {std::string(to_text(kind)), subject}));
  if (found.empty()) return std::nullopt;
  return std::move(found.front());
}

Result<std::vector<Approval>> pending_requests(Registry& registry) {
  return select_approvals(registry, R"(
    decision = 'pending' AND id = (SELECT max(id) FROM approvals WHERE class = a.class AND subject = a.subject)
    AND EXISTS (SELECT 1 FROM lanes WHERE state = 'running' AND started <= a.time
                AND name = substr(a.subject, 1, instr(a.subject, ':') - 1))
    ORDER BY id)",
                          {});
}

std::string request_subject(const std::string& lane, std::uint64_t number) {
  return concat(lane, ':', number);
}

}  // namespace lanekeep::registry
