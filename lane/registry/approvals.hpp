// The operator's approvals. Each says who, when, and for exactly what content. Rows are only ever added;
// the latest for a class and subject is the one that counts.
#pragma once

#include "lane/registry/registry.hpp"

namespace lanekeep::registry {

enum class ApprovalClass { kPlan, kScopeChange, kRuntime, kMerge, kCorrection };
enum class Decision { kPending, kYes, kYesForLane, kNo, kLapsed };

std::string_view to_text(ApprovalClass kind);
std::string_view to_text(Decision decision);

struct Approval {
  ApprovalClass kind = ApprovalClass::kPlan;
  std::string subject;
  std::string digest;   // Of the content. The approval lapses when that changes.
  std::string content;  // What the operator was shown.
  Decision decision = Decision::kPending;
  std::string who;
  std::string time;
  std::string rollback;
  std::string lane;  // The lane that waits for the answer, if one does.
  Strings scope;     // Of a policy: see policy::scope_of.
  bool consequential = false;

  [[nodiscard]] bool is_given() const {
    return decision == Decision::kYes || decision == Decision::kYesForLane;
  }
};

// Fills in who and when. What is consequential cannot be approved without a rollback.
Result<Approval> record(Registry& registry, Approval approval);

Result<std::optional<Approval>> latest(Registry& registry, ApprovalClass kind, const std::string& subject);

// The latest for each class and subject, oldest first.
Result<std::vector<Approval>> all_latest(Registry& registry);

// What still waits for an answer on the lane's behalf, whether or not the lane runs.
Result<std::vector<Approval>> pending_for(Registry& registry, const Lane& lane);

// The requests that running lanes are waiting on.
Result<std::vector<Approval>> pending_requests(Registry& registry);

// The subject of a running lane's request: "LANE:NUMBER".
std::string request_subject(const std::string& lane, std::uint64_t number);

}  // namespace lanekeep::registry
