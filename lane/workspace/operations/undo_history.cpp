#include "lane/workspace/operations/undo_history.hpp"

#include <algorithm>

#include "common/host/digest.hpp"
#include "common/host/temporaries.hpp"
#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/wire/json.hpp"
#include "evidence/verdict.hpp"
#include "lane/record/history.hpp"
#include "lane/record/record.hpp"
#include "lane/run/rejudge.hpp"
#include "lane/workspace/operations/writing.hpp"
#include "lane/workspace/transfer/duplicate.hpp"
#include "lane/workspace/transfer/flush.hpp"
#include "lane/workspace/transfer/transfer.hpp"
#include "lane/workspace/transfer/undo.hpp"

namespace lanekeep::workspace {
namespace {

using registry::Fate;
using registry::State;
using transfer::Progress;
using transfer::Tree;
using transfer::UndoStep;

static_assert(static_cast<int>(State::kFailed) == 3 && static_cast<int>(Fate::kUndone) == 5,
              "an undo step stores these as numbers, so new ones go at the end");

constexpr const char* kBefore = "/before";

// Gives `to_folder` the same `name` as `from_folder` has, and returns once that is on the disk.
Result<> copy_named(const std::string& from_folder, const std::string& name, const std::string& to_folder) {
  TRY(make_folders(to_folder));
  const auto to = TRY(Tree::open(to_folder));
  std::set<std::string> made{""};
  TRY(transfer::duplicate(TRY(Tree::open(from_folder)), name, to, name, made));
  return transfer::flush(to, made);
}

// Makes `target` as `name` in `from_folder` is, in one step.
Result<> copy_over(const std::string& from_folder, const std::string& name, const std::string& target) {
  const auto draft = TRY(TempFolder::make(target + ".draft-"));
  TRY(copy_named(from_folder, name, draft.path()));
  TRY(transfer::swap_in(path_join(draft.path(), name), target));
  return transfer::flush(TRY(Tree::open(parent_of(target))), {""});
}

std::set<std::string> paths_in(const transfer::EndState& part) {
  std::set<std::string> paths;
  for (const auto& left : part.paths) paths.insert(left.path);
  return paths;
}

// A name that no earlier undo has used.
std::string name_for_kept_patch(const std::string& folder) {
  auto path = folder + "/before-undo.patch";
  for (int number = 2; path_exists(path); ++number) path = concat(folder, "/before-undo-", number, ".patch");
  return path;
}

bool changed_verdict(const UndoStep& step) { return !step.kept_patch.empty(); }

// An event and the change in the registry that goes with it stand or fall together.
Result<bool> is_on_record(const registry::Lane& lane, const Json& event) {
  return std::ranges::any_of(TRY(record::events_of(lane, {event.at("type").get<std::string>()})),
                             [&](const Json& earlier) {
                               return earlier.contains("step") && earlier.at("step") == event.at("step");
                             });
}

}  // namespace

LaneWork::LaneWork(std::string lane_folder, const registry::Lane& lane)
    : folder_(std::move(lane_folder)), is_result_(lane.place == registry::Place::kVm) {}

bool LaneWork::is_in_worktree(const registry::Lane& lane) const {
  return !is_result_ || lane.state == State::kCompleted;
}

Result<transfer::EndState> LaneWork::load() const {
  if (!is_result_) return transfer::EndState::load(folder_);
  const auto overlay = TRY(transfer::load_result(path_join(folder_, name())));
  const auto paths = TRY(transfer::paths_of(overlay));
  const auto baseline =
      TRY(evidence::Baseline::load_around(folder_ + "/baseline", {paths.begin(), paths.end()}));
  return transfer::EndState::in_result(TRY(baseline.compare(overlay)), overlay.root);
}

Result<> LaneWork::keep(UndoStep& step, const transfer::EndState& part) const {
  if (is_result_) TRY(transfer::check_can_drop(path_join(folder_, name()), paths_in(part)));
  TRY(copy_named(folder_, name(), step.folder + kBefore));
  if (step.in_worktree) return {};
  const auto kept = TRY(Tree::open(step.folder));
  for (const auto& left : part.paths) {
    auto copy = "before/result/files/" + left.path;
    const auto status = TRY(kept.examine(copy));
    if (status && transfer::is_too_large_for_a_patch(status->st_size))
      step.only_copies.push_back(std::move(copy));
  }
  return {};
}

Result<> LaneWork::forget(const transfer::EndState& part) const {
  if (is_result_) return transfer::drop_from_result(path_join(folder_, name()), paths_in(part));
  auto rest = TRY(load());
  rest.remove(part);
  TRY(rest.save(folder_));
  return transfer::flush(TRY(Tree::open(folder_)), {"", name()});
}

Result<> LaneWork::restore(const UndoStep& step) const {
  return copy_over(step.folder + kBefore, name(), path_join(folder_, name()));
}

UndoHistory::UndoHistory(registry::Registry& registry, registry::Lane& lane, transfer::UndoneWork undone)
    : registry_(registry),
      lane_(lane),
      folder_(registry.folder_of(lane.name)),
      work_(folder_, lane),
      undone_(std::move(undone)) {}

Result<UndoHistory> UndoHistory::open(registry::Registry& registry, registry::Lane& lane) {
  UndoHistory history(registry, lane, TRY(transfer::UndoneWork::lock(registry.folder_of(lane.name))));
  lane = TRY(registry.find(lane.name));
  if (lane.state == State::kRunning)
    return fail(lane.name, " is running; wait for it, or run `lane stop ", lane.name, '`');
  history.settled_earlier_ = TRY(settle_worktree(registry, lane));
  TRY(history.refresh());
  for (const auto& path : temporaries_of(history.folder_, lane.run_folder)) {
    if (contains(name_of(path), ".draft-")) TRY(remove_tree(path));
  }
  return history;
}

Result<> UndoHistory::refresh() {
  TRY(settle_worktree(registry_, lane_));
  TRY(undone_.remove_drafts());
  latest_ = TRY(undone_.latest());
  return {};
}

// A log that cannot be trusted does not keep the operator from their files. Putting that on record then
// fails.
std::optional<std::uint64_t> UndoHistory::runs_and_commits() const {
  const auto events = record::events_of(lane_, {"start", "commit"});
  return events ? std::optional<std::uint64_t>(events->size()) : std::nullopt;
}

bool UndoHistory::has_moved_on(const UndoStep& step) const {
  const auto now = lane_.audit_length == step.log_length ? std::nullopt : runs_and_commits();
  return now.value_or(step.runs_and_commits) != step.runs_and_commits ||
         (!step.in_worktree && lane_.fate == Fate::kApplied);
}

Result<UndoStep> UndoHistory::draft(UndoStep step, const transfer::EndState& part, bool gets_new_verdict) {
  const bool follows = latest_ && !has_moved_on(latest_->steps.back());
  step.folder = TRY(undone_.new_draft(follows ? latest_ : std::nullopt));
  step.log_length = lane_.audit_length;
  step.runs_and_commits = runs_and_commits().value_or(0);
  step.state = static_cast<std::uint64_t>(lane_.state);
  step.fate = static_cast<std::uint64_t>(lane_.fate);
  step.note = lane_.note;
  step.owned = lane_.owned;
  TRY(part.save(step.folder));
  TRY(transfer::flush(TRY(Tree::open(step.folder)), {"left"}));
  TRY(work_.keep(step, part));
  if (!gets_new_verdict) return step;

  step.kept_patch = name_for_kept_patch(folder_);
  for (const auto* file : {record::kManifestFile, record::kPatchFile})
    TRY(copy_named(lane_.run_folder, name_of(file), step.folder + kBefore));
  const auto vouched = TRY(record::events_of(lane_, {"patch"}));
  if (vouched.empty() ||
      vouched.back().value("digest", "") != TRY(sha256_of_file(step.folder + kBefore + record::kPatchFile)))
    return fail(lane_.run_folder, record::kPatchFile, " is not the patch that the audit log records");
  return step;
}

Result<> UndoHistory::check_paths_are_free() {
  return registry_.database().transaction([&] { return run::check_paths_are_free(registry_, lane_); });
}

Result<> UndoHistory::finish() {
  if (!latest_) return {};
  if (latest_->is_redone()) {
    TRY(finish_redo(*latest_));
    return refresh();
  }
  return latest_->steps.back().is_recorded() ? Result<>{} : finish_undo(latest_->steps.back());
}

Result<> UndoHistory::finish_undo(UndoStep& step) {
  const auto part = TRY(transfer::EndState::load(step.folder));
  const Json event{{"type", "undo"},
                   {"unowned", step.only_unowned},
                   {"paths", part.paths.size()},
                   {"step", step.log_length}};
  const bool moved_on = has_moved_on(step);
  // The work shrinks before the verdict improves.
  if (!moved_on) TRY(work_.forget(part));
  if (changed_verdict(step))
    TRY(copy_over(step.folder + kBefore, name_of(record::kPatchFile), step.kept_patch));
  if (TRY(is_on_record(lane_, event))) return transfer::advance(step.folder, Progress::kRecorded);

  if (changed_verdict(step) && !moved_on) {
    lane_ = TRY(run::judge_again(registry_, lane_.name, {step.folder + kBefore, step.owned}, event));
  } else {
    lane_ = TRY(record::add_to_log(registry_, lane_.name, [&](registry::Lane& lane) {
      if (step.only_unowned || moved_on) return Result<Json>(event);
      // Git is not put back, so a lane that crossed that boundary stays failed.
      if (lane.verdict != static_cast<int>(evidence::VerdictCode::kGitBoundary))
        lane.state = State::kCompleted;
      lane.fate = Fate::kUndone;
      lane.note = "undone";
      lane.disk.reset();
      return Result<Json>(event);
    }));
  }
  return transfer::advance(step.folder, Progress::kRecorded);
}

Result<> UndoHistory::finish_redo(transfer::UndoBatch& batch) {
  const auto& steps = batch.steps;
  std::size_t paths = 0;
  for (const auto& step : steps) paths += TRY(transfer::EndState::load(step.folder)).paths.size();
  const Json event{{"type", "redo"}, {"paths", paths}, {"step", steps.front().log_length}};
  const bool moved_on = has_moved_on(steps.front());
  const auto judged = std::ranges::find_if(steps, changed_verdict);
  const auto whole = std::ranges::find(steps, false, &UndoStep::only_unowned);

  if (TRY(is_on_record(lane_, event))) {
    // It was cut short later than this.
  } else if (judged != steps.end() && !moved_on) {
    lane_ = TRY(run::judge_again(registry_, lane_.name, {judged->folder + kBefore, std::nullopt}, event));
  } else {
    lane_ = TRY(record::add_to_log(registry_, lane_.name, [&](registry::Lane& lane) -> Result<Json> {
      if (whole == steps.end() || moved_on) return event;
      lane.state = static_cast<State>(whole->state);
      lane.fate = static_cast<Fate>(whole->fate);
      lane.note = whole->note;
      lane.disk.reset();
      if (lane.state == State::kReady) TRY(run::check_paths_are_free(registry_, lane));
      return event;
    }));
  }
  // The work grows only after the verdict covers it.
  if (!moved_on) TRY(work_.restore(steps.front()));
  return transfer::advance(batch.folder, Progress::kDraft);
}

bool takes_up_paths(const transfer::UndoBatch& batch) {
  return std::ranges::any_of(batch.steps, [](const UndoStep& step) {
    return changed_verdict(step) || (!step.only_unowned && static_cast<State>(step.state) == State::kReady);
  });
}

}  // namespace lanekeep::workspace
