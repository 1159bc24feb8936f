// What `lane resume` starts from.
#pragma once

#include "common/host/notice.hpp"
#include "lane/run/admission.hpp"

namespace lanekeep::run {

struct FollowUp {
  registry::Lane lane;
  Task task;              // With no network and no keys, which end with each run.
  policy::Policy lapsed;  // Only those, as the last run had them.
  BaselineChoice baseline = BaselineChoice::kKeep;
};

// What becomes of edits that were made in the operator's work tree since the lane's last run.
enum class OthersEdits { kRefuse, kAdopt };

// The baseline is kept as `wanted`, except that a lane whose work has landed starts from a new one.
// Refuses where the kept baseline would blame the lane for a commit or a checkout made since.
Result<FollowUp> find_follow_up(const std::string& name, BaselineChoice wanted, OthersEdits edits,
                                const Notify& notify);

// Whether the lane's latest work was committed to lane/NAME.
Result<bool> went_to_its_branch(const registry::Lane& lane);

}  // namespace lanekeep::run
