#include "lane/registry/approvals.hpp"

#include <pwd.h>

#include <algorithm>
#include <array>

#include "common/sys/units.hpp"

namespace lanekeep::registry {
namespace {

constexpr std::array<std::string_view, 5> kClassNames{"plan", "scope-change", "runtime", "merge",
                                                      "correction"};
constexpr std::array<std::string_view, 5> kDecisionNames{"pending", "yes", "yes-for-lane", "no", "lapsed"};

constexpr std::string_view kIsLatest =
    "id = (SELECT max(id) FROM approvals WHERE class = a.class AND subject = a.subject)";

std::string operator_name() {
  const passwd* entry = ::getpwuid(::getuid());
  return entry != nullptr ? entry->pw_name : concat("uid ", ::getuid());
}

Result<std::vector<Approval>> select_approvals(Registry& registry, std::string_view condition,
                                               const Strings& values) {
  std::vector<Approval> approvals;
  for (const auto& row :
       TRY(registry.database().query(concat("SELECT class, subject, digest, content, decision, who, time, "
                                            "rollback, lane, scope, consequential FROM approvals AS a WHERE ",
                                            condition),
                                     values))) {
    const auto* kind = std::ranges::find(kClassNames, row[0]);
    const auto* decision = std::ranges::find(kDecisionNames, row[4]);
    if (kind == kClassNames.end() || decision == kDecisionNames.end()) {
      return fail("the registry's approval of ", row[1],
                  " is damaged; restore the registry, or move it aside");
    }
    approvals.push_back({static_cast<ApprovalClass>(kind - kClassNames.begin()), row[1], row[2], row[3],
                         static_cast<Decision>(decision - kDecisionNames.begin()), row[5], row[6], row[7],
                         row[8], split(row[9], '\0'), !row[10].empty()});
  }
  return approvals;
}

}  // namespace

std::string_view to_text(ApprovalClass kind) { return kClassNames.at(static_cast<std::size_t>(kind)); }
std::string_view to_text(Decision decision) { return kDecisionNames.at(static_cast<std::size_t>(decision)); }

Result<Approval> record(Registry& registry, Approval approval) {
  if (approval.consequential && approval.is_given() && trim(approval.rollback).empty()) {
    return fail(approval.subject,
                " is marked consequential; say how it would be undone, with --rollback TEXT");
  }
  const bool decided = approval.decision != Decision::kPending && approval.decision != Decision::kLapsed;
  approval.who = decided ? operator_name() : "";
  approval.time = timestamp();
  TRY(registry.database().query(
      "INSERT INTO approvals (class, subject, digest, content, decision, who, time, rollback, lane, scope, "
      "consequential) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      {std::string(to_text(approval.kind)), approval.subject, approval.digest, approval.content,
       std::string(to_text(approval.decision)), approval.who, approval.time, approval.rollback, approval.lane,
       join(approval.scope, {"\0", 1}), approval.consequential ? "yes" : ""}));
  return approval;
}

Result<std::optional<Approval>> latest(Registry& registry, ApprovalClass kind, const std::string& subject) {
  auto found = TRY(select_approvals(registry, "class = ? AND subject = ? ORDER BY id DESC LIMIT 1",
                                    {std::string(to_text(kind)), subject}));
  if (found.empty()) return std::nullopt;
  return std::move(found.front());
}

Result<std::vector<Approval>> all_latest(Registry& registry) {
  return select_approvals(registry, concat(kIsLatest, " ORDER BY id"), {});
}

// The time tells a lane from a discarded one of the same name.
Result<std::vector<Approval>> pending_for(Registry& registry, const Lane& lane) {
  return select_approvals(
      registry, concat("decision = 'pending' AND lane = ? AND time >= ? AND ", kIsLatest, " ORDER BY id"),
      {lane.name, lane.started});
}

Result<std::vector<Approval>> pending_requests(Registry& registry) {
  return select_approvals(registry,
                          concat("decision = 'pending' AND class = 'runtime' AND ", kIsLatest,
                                 " AND EXISTS (SELECT 1 FROM lanes WHERE state = 'running' AND started <= "
                                 "a.time AND name = a.lane) ORDER BY id"),
                          {});
}

std::string request_subject(const std::string& lane, std::uint64_t number) {
  return concat(lane, ':', number);
}

}  // namespace lanekeep::registry
