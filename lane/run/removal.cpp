#include "lane/run/removal.hpp"

#include <algorithm>
#include <set>

#include "common/host/console.hpp"
#include "common/sys/file.hpp"
#include "lane/record/record.hpp"
#include "lane/run/stored_task.hpp"
#include "lane/workspace/transfer/path_rules.hpp"
#include "lane/workspace/transfer/transfer.hpp"
#include "lane/workspace/transfer/undone.hpp"
#include "lane/workspace/worktree/linked_tree.hpp"

namespace lanekeep::run {
namespace {

Result<bool> tree_holds_only_copy(const registry::Registry& registry, const registry::Lane& lane) {
  const auto baseline = TRY(evidence::Baseline::load(registry.folder_of(lane.name) + "/baseline"));
  const auto status = TRY(workspace::status_of(lane, baseline.repository()));
  const auto& uncommitted = status.uncommitted;
  const auto& tracked = status.tracked;
  // What a setup changed is in no commit either, but can be made again.
  if (!uncommitted.empty() && TRY(stored_task(registry, lane)).policy.setup.empty()) return true;
  // Git does not list a file that the lane's own ignore rules hide.
  return std::ranges::any_of(TRY(baseline.compare()).changes, [&](const evidence::Change& change) {
    return uncommitted.contains(change.path) || (change.new_mode != 0 && !tracked.contains(change.path));
  });
}

}  // namespace

Result<> check_undo_kept_no_only_copy(const registry::Registry& registry, const registry::Lane& lane) {
  const auto copies = TRY(transfer::unpatched_work(registry.folder_of(lane.name))).only_copies;
  if (copies.empty()) return {};
  return fail(lane.name, " holds files that undo took out and that no patch has: ", transfer::some_of(copies),
              "; move them elsewhere, run `lane redo ", lane.name, "`, or add --force to lose them");
}

bool holds_only_copy(const registry::Registry& registry, const registry::Lane& lane) {
  if (!check_undo_kept_no_only_copy(registry, lane)) return true;
  if (lane.place == registry::Place::kWorktree) {
    return path_exists(lane.worktree) && tree_holds_only_copy(registry, lane).value_or(true);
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

bool has_unlanded_work(const registry::Registry& registry, const registry::Lane& lane) {
  if (lane.state == registry::State::kReady || holds_only_copy(registry, lane)) return true;
  if (lane.place != registry::Place::kInPlace || lane.state == registry::State::kCompleted ||
      lane.owned.empty())
    return false;
  // Its baseline may be the only copy of what it overwrote.
  const auto patch = read_file(lane.run_folder + record::kPatchFile, 1);
  return !lane.verdict || !patch || !patch->empty();
}

std::string what_goes_with(const registry::Registry& registry, const registry::Lane& lane) {
  const auto folder = registry.folder_of(lane.name);
  Strings parts{"HOME", "baseline"};
  if (lane.run_folder == folder) parts.emplace_back("record");
  if (lane.place == registry::Place::kVm) parts.emplace_back("result");
  if (lane.place == registry::Place::kWorktree) parts.emplace_back("work tree");
  const auto undone = transfer::unpatched_work(folder).value_or(transfer::UnpatchedWork{});
  if (!undone.overwritten.empty())
    parts.push_back("old versions of the ignored " + transfer::some_of(undone.overwritten));
  if (!undone.ignored.empty())
    parts.push_back("undone versions of the ignored " + transfer::some_of(undone.ignored));
  return concat(folder, " (the lane's ", join(parts, ", "), ')');
}

Result<> remove_lane(registry::Registry& registry, const registry::Lane& lane) {
  if (lane.place == registry::Place::kWorktree && TRY(workspace::remove_linked_tree(lane))) {
    console::say(concat("the branch ", evidence::branch_of_lane(lane.name),
                        " stays, since it holds commits that no other does"));
  }
  return registry.remove(lane.name);
}

}  // namespace lanekeep::run
