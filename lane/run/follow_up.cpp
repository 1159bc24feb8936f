#include "lane/run/follow_up.hpp"

#include <algorithm>

#include "common/wire/json.hpp"
#include "evidence/baseline.hpp"
#include "lane/record/history.hpp"
#include "lane/run/conclusion.hpp"
#include "lane/run/stored_task.hpp"
#include "lane/workspace/transfer/end_state.hpp"
#include "lane/workspace/workspace.hpp"

namespace lanekeep::run {
namespace {

// Git may have been used since the last run. That is excused only where the guard is sure to keep the lane
// from doing the same again unnoticed, and only while the baseline's commit is still the one checked out.
Result<> excuse_git_moves(FollowUp& earlier, Strings moves) {
  const auto& lane = earlier.lane;
  const auto recorded = lane.verdict
                            ? TRY(recorded_run(TRY(record::read_manifest(lane.files())))).findings.git_reasons
                            : Strings{};
  std::erase_if(moves, [&](const std::string& move) { return std::ranges::count(recorded, move) > 0; });
  const bool guarded = earlier.task.policy.boundary.effort == wire::Effort::kAllOrNothing;
  for (const auto& move : moves) {
    if (guarded && move != evidence::kHeadChanged && move != evidence::kRefChanged) continue;
    return fail("git has moved since ", lane.name, " began (", move,
                "); add --new-baseline to judge only what changes from now on");
  }
  earlier.task.git_moves_before = std::move(moves);
  return {};
}

// The operator, or a later lane that failed, may have edited the work tree since the last run.
Result<> check_tree_since(registry::Registry& registry, FollowUp& earlier, OthersEdits edits) {
  const auto& lane = earlier.lane;
  const auto baseline = TRY(evidence::Baseline::load(lane.files().baseline()));
  auto options = workspace::how_to_compare(earlier.task.policy.boundary, TRY(git_was_held(lane)));
  options.other_lanes = true;
  auto findings = TRY(baseline.compare(options));
  TRY(excuse_git_moves(earlier, std::move(findings.git_reasons)));
  for (const auto* changes : {&findings.changes, &findings.ignored}) {
    for (const auto& change : *changes) earlier.task.changed_before.push_back(change.path);
  }
  if (edits == OthersEdits::kAdopt) return {};
  // No commit of the lane's could follow that one.
  if (const auto committed = TRY(baseline.committed_since(earlier.task.changed_before, {}));
      !committed.empty()) {
    return fail(committed.begin()->first, " has been committed since ", lane.name,
                " began; add --new-baseline to judge only what changes from now on");
  }

  if (lane.verdict) {
    if (const auto left = transfer::EndState::load(lane.files())) {
      std::ranges::set_difference(findings.side_effects, left->side_effects,
                                  std::back_inserter(earlier.task.side_effects_before));
    }
    if (TRY(is_as_recorded(lane, baseline, findings.changes, lane.worktree))) return {};
  } else {
    // A killed lane left no patch to compare with.
    const auto lanes = TRY(registry.list(lane.repository));
    const auto latest = std::ranges::find_if(lanes, [&](const registry::Lane& other) {
      return other.worktree == lane.worktree && other.place == lane.place && !other.owned.empty();
    });
    if (latest == lanes.end() || latest->name == lane.name) return {};
  }
  return fail("the work tree has changed since ", lane.name,
              " last ran; add --adopt to count those edits as the lane's, ",
              "or --new-baseline to judge only what changes from now on");
}

}  // namespace

Result<bool> went_to_its_branch(const registry::Lane& lane) {
  if (lane.fate != registry::Fate::kCommitted) return false;
  const auto commits = record::all<record::Commit>(TRY(record::history_of(lane)));
  return !commits.empty() && commits.back().ref == evidence::ref_of_lane(lane.name);
}

Result<FollowUp> find_follow_up(const std::string& name, BaselineChoice wanted, OthersEdits edits,
                                const Notify& notify) {
  auto registry = TRY(registry::Registry::open());
  TRY(registry.await_rescue(name, notify));
  FollowUp earlier{.lane = TRY(registry.find(name)), .baseline = wanted};
  const auto& lane = earlier.lane;
  if (lane.state == registry::State::kRunning) {
    return fail(lane.name, " is running; wait for it, or run `lane stop ", lane.name, '`');
  }
  if (!lane.verdict && lane.audit_length == 0) {
    return fail(lane.name, " died before its command started; run `lane discard ", lane.name,
                "`, and start it again");
  }
  earlier.task = TRY(stored_task(lane));
  policy::copy_network(earlier.task.policy, earlier.lapsed);
  policy::copy_network({}, earlier.task.policy);
  const bool is_copy = workspace::traits_of(lane.place).is_copy;
  if (!workspace::traits_of(lane.place).starts_afresh) {  // Its setup does not run again.
    earlier.lapsed.setup_broker = {};
    earlier.lapsed.setup_registries = {};
  }

  if (lane.state == registry::State::kCompleted) {
    TRY(workspace::Workspace::of(lane)->check_judged());
    earlier.baseline = BaselineChoice::kNew;
    if (is_copy && TRY(went_to_its_branch(lane))) {
      notify({concat("the follow-up starts from your work tree, so it has the work on ",
                     evidence::branch_of_lane(lane.name), " only if you have merged that"),
              Tone::kWarning});
    }
  } else if (is_copy && wanted == BaselineChoice::kNew) {
    return fail("a new baseline would lose the changes that ", lane.name, " holds; run `lane apply ",
                lane.name, "` first, or keep them with --refresh");
  } else if (!is_copy && wanted == BaselineChoice::kKeep) {
    TRY(check_tree_since(registry, earlier, edits));
  }
  if (wanted == BaselineChoice::kNew || lane.fate == registry::Fate::kSuperseded) {
    notify({concat("what ", lane.name, " changed before now goes into its commit only by --accept PATH"),
            Tone::kWarning});
  }
  return earlier;
}

}  // namespace lanekeep::run
