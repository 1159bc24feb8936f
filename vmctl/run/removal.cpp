#include "vmctl/run/removal.hpp"

#include "common/sys/file.hpp"
#include "vmctl/base/console.hpp"
#include "vmctl/record/record.hpp"
#include "vmctl/run/own_worktree.hpp"
#include "vmctl/transfer/transfer.hpp"

namespace lanekeep::run {

bool holds_only_copy(const registry::Registry& registry, const registry::Lane& lane) {
  if (lane.place == registry::Place::kWorktree) {
    const auto uncommitted = uncommitted_in(lane);
    return !uncommitted || !uncommitted->empty();
  }
  const auto folder = registry.folder_of(lane.name);
  if (lane.place == registry::Place::kInPlace || lane.state == registry::State::kCompleted ||
      !path_exists(folder + "/result")) {
    return false;
  }
  const auto baseline = evidence::Baseline::load(folder + "/baseline");
  const auto overlay = transfer::load_result(folder + "/result");
  if (!baseline || !overlay) return true;
  const auto findings = baseline->compare(*overlay);
  return !findings || !findings->changes.empty();
}

std::string what_goes_with(const registry::Registry& registry, const registry::Lane& lane) {
  const auto folder = registry.folder_of(lane.name);
  Strings parts{"HOME", "baseline"};
  if (lane.run_folder == folder) parts.emplace_back("record");
  if (lane.place == registry::Place::kVm) parts.emplace_back("result");
  if (lane.place == registry::Place::kWorktree) parts.emplace_back("work tree");
  return concat(folder, " (the lane's ", join(parts, ", "), ')');
}

Result<> remove_lane(registry::Registry& registry, const registry::Lane& lane) {
  if (lane.place == registry::Place::kWorktree && TRY(remove_own_worktree(lane))) {
    console::say(concat("the branch ", branch_of(lane), " stays, since it holds commits that no other does"));
  }
  return registry.remove(lane.name);
}

}  // namespace lanekeep::run
