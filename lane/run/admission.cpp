#include "lane/run/admission.hpp"

#include "common/host/digest.hpp"
#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "common/sys/units.hpp"
#include "evidence/glob.hpp"
#include "lane/workspace/workspace.hpp"

namespace lanekeep::run {
namespace {

// What judges a lane must lie where the lane cannot write.
Result<> check_out_of_reach(const Task& task, const std::string& folder, std::string_view what,
                            std::string_view fix) {
  if (is_within(folder, task.repository.worktree)) {
    return fail(what, ' ', folder, " lies in the work tree, where the lane could change it; ", fix);
  }
  for (const auto& writable : task.policy.boundary.write) {
    if (is_within(folder, resolve_path(writable).value_or(writable))) {
      return fail(what, ' ', folder, " lies in ", writable, ", which the lane may write; ", fix);
    }
  }
  return {};
}

registry::Objection objections_to(const registry::Lane& lane, std::string& conflict) {
  return [&](const registry::Lane& holder) {
    auto beside = check_beside(lane, holder);
    if (!beside) conflict = holder.name;
    return beside;
  };
}

Result<std::string> choose_name(registry::Registry& registry, const Task& task) {
  if (!task.name.empty()) return task.name;
  for (int attempt = 1;; ++attempt) {
    auto name = task.policy.name.empty() ? "lane-" + random_hex(3)
                : attempt == 1           ? task.policy.name
                                         : concat(task.policy.name.substr(0, 56), '-', attempt);
    if (!TRY(registry.has(name))) return name;
  }
}

}  // namespace

Result<> check_folders(const std::string& state_folder, const Task& task) {
  TRY(check_out_of_reach(task, state_folder, "lanekeep's state", "set LANEKEEP_HOME to a folder outside it"));
  if (task.run_folder.empty()) return {};
  TRY(check_out_of_reach(task, task.run_folder, "the run's folder", "give --run-dir a folder outside it"));
  for (const auto& file : registry::LaneFolder(task.run_folder).record_files()) {
    if (path_exists(file)) {
      return fail(task.run_folder, " already holds a run's record; give --run-dir a new folder");
    }
  }
  return {};
}

Result<> check_beside(const registry::Lane& lane, const registry::Lane& holder) {
  if (!lane.reserves || !holder.reserves) return {};
  const bool running = holder.state == registry::State::kRunning;
  const auto release = running ? concat("wait for it, or run `lane stop ", holder.name, '`')
                               : concat("land it, or run `lane discard ", holder.name, '`');
  const auto theirs = workspace::traits_of(holder.place);
  // Its work is in the checkout, for the next lane to build on.
  if (!running && theirs.is_checkout) return {};
  const bool same_tree = running && !workspace::traits_of(lane.place).is_copy && !theirs.is_copy &&
                         lane.worktree == holder.worktree;
  if (const auto shared = TRY(evidence::overlap(lane.owned, holder.owned))) {
    return fail("the ", to_text(holder.state), " lane ", holder.name, " also owns ", shared->right,
                shared->left == shared->right ? "" : ", which overlaps " + shared->left,
                same_tree ? "; add --copy and leave out --own, narrow --own and add --worktree, "
                          : "; narrow --own, ",
                release);
  }
  if (same_tree && !(lane.owned.empty() && holder.owned.empty())) {
    return fail("the lane ", holder.name,
                " is running in this work tree; add --copy or --worktree to work beside it, ", release);
  }
  return {};
}

Result<Admitted> admit(registry::Registry& registry, const Task& task, std::string& conflict) {
  registry::Lane lane{.name = TRY(choose_name(registry, task)),
                      .repository = task.repository.common_folder,
                      .place = task.place,
                      .owned = task.policy.own,
                      .started = timestamp(),
                      .reserves = task.reserves};
  lane.folder = registry.folder_of(lane.name);
  lane.run_folder = task.run_folder.empty() ? lane.folder : task.run_folder;
  lane.worktree = workspace::Workspace::of(lane)->tree_for(task.repository);
  auto lease = registry.begin(lane, objections_to(lane, conflict));
  // A lane that started at the same moment has taken the name that was chosen for this one.
  if (!lease && task.name.empty() && TRY(registry.has(lane.name))) return admit(registry, task, conflict);
  return Admitted{std::move(lane), TRY(std::move(lease))};
}

Result<Admitted> readmit(registry::Registry& registry, const registry::Lane& lane, BaselineChoice baseline,
                         std::string& conflict) {
  auto again = lane;
  again.state = registry::State::kRunning;
  again.verdict.reset();
  again.ended.clear();
  again.note.clear();
  again.fate = registry::Fate::kAsJudged;
  again.disk.reset();
  auto lease = TRY(registry.begin_again(again, objections_to(again, conflict)));
  return Admitted{std::move(again), std::move(lease), lane, baseline};
}

void put_back(registry::Registry& registry, registry::Lane before, const registry::Lane& now) {
  before.audit_head = now.audit_head;
  before.audit_length = now.audit_length;
  (void)registry.save(before);
}

}  // namespace lanekeep::run
