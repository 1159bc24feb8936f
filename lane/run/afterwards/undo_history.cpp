#include "lane/run/afterwards/undo_history.hpp"

#include <algorithm>

#include "common/host/digest.hpp"
#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "evidence/verdict.hpp"
#include "lane/record/history.hpp"
#include "lane/record/record.hpp"
#include "lane/run/afterwards/rejudge.hpp"
#include "lane/run/afterwards/writing.hpp"
#include "lane/workspace/transfer/duplicate.hpp"
#include "lane/workspace/transfer/flush.hpp"
#include "lane/workspace/transfer/transfer.hpp"
#include "lane/workspace/transfer/undo.hpp"

namespace lanekeep::run {
namespace {

using registry::Fate;
using registry::State;
using transfer::Progress;
using transfer::Tree;
using transfer::UndoStep;

static_assert(static_cast<int>(State::kFailed) == 3 && static_cast<int>(Fate::kUndone) == 5,
              "an undo step stores these as numbers, so new ones go at the end");

bool undoes_the_lane(const UndoStep& step) { return !step.only_unowned && !step.only_landed; }
bool changed_verdict(const UndoStep& step) { return !step.kept_patch.empty(); }

// An event and the change in the registry that goes with it stand or fall together.
template <typename Kind>
Result<bool> is_on_record(const registry::Lane& lane, const Kind& event) {
  return std::ranges::count(record::all<Kind>(TRY(record::history_of(lane))), event.step, &Kind::step) > 0;
}

}  // namespace

UndoHistory::UndoHistory(registry::Registry& registry, registry::Lane& lane, Listener listener,
                         transfer::UndoneWork undone)
    : registry_(registry),
      lane_(lane),
      workspace_(workspace::Workspace::of(lane)),
      listener_(std::move(listener)),
      undone_(std::move(undone)) {}

Result<UndoHistory> UndoHistory::open(registry::Registry& registry, registry::Lane& lane, Listener listener) {
  UndoHistory history(registry, lane, std::move(listener), TRY(transfer::UndoneWork::lock(lane.files())));
  lane = TRY(registry.find(lane.name));
  if (lane.state == State::kRunning)
    return fail(lane.name, " is running; wait for it, or run `lane stop ", lane.name, '`');
  history.settled_earlier_ = TRY(settle_worktree(registry, lane));
  TRY(history.refresh());
  for (const auto& path : lane.files().temporaries()) {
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
  const auto history = record::history_of(lane_);
  if (!history) return std::nullopt;
  return record::all<record::Start>(*history).size() + record::all<record::Commit>(*history).size();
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
  TRY(part.save(step.own()));
  TRY(transfer::flush(TRY(Tree::open(step.folder)), {name_of(step.own().end_state())}));
  TRY(workspace_->keep_work(step, part));
  if (!gets_new_verdict) return step;

  const auto files = lane_.files();
  step.kept_patch = files.next_kept_patch();
  for (const auto& file : {files.manifest(), files.patch()})
    TRY(transfer::copy_into(file, step.before().root()));
  if (record::latest<record::Patch>(TRY(record::history_of(lane_))).digest !=
      TRY(sha256_of_file(step.before().patch())))
    return fail(files.patch(), " is not the patch that the audit log records");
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
  const auto part = TRY(transfer::EndState::load(step.own()));
  const record::Undo event{step.only_unowned, part.paths.size(), step.log_length};
  const bool moved_on = has_moved_on(step);
  // The work shrinks before the verdict improves.
  if (!moved_on) TRY(workspace_->forget(step, part));
  if (changed_verdict(step)) TRY(transfer::copy_over(step.before().patch(), step.kept_patch));
  if (TRY(is_on_record(lane_, event))) return transfer::advance(step.folder, Progress::kRecorded);

  if (changed_verdict(step) && !moved_on) {
    lane_ = TRY(judge_again(registry_, lane_.name, {step.before(), step.owned}, event, listener_));
  } else {
    lane_ = TRY(record::add_to_log(registry_, lane_.name, [&](registry::Lane& lane) {
      if (!undoes_the_lane(step) || moved_on) return Result<record::Event>(event);
      // Git is not put back, so a lane that crossed that boundary stays failed.
      if (lane.verdict != static_cast<int>(evidence::VerdictCode::kGitBoundary))
        lane.state = State::kCompleted;
      lane.fate = Fate::kUndone;
      lane.note = "undone";
      lane.disk.reset();
      return Result<record::Event>(event);
    }));
  }
  return transfer::advance(step.folder, Progress::kRecorded);
}

Result<> UndoHistory::finish_redo(transfer::UndoBatch& batch) {
  const auto& steps = batch.steps;
  std::size_t paths = 0;
  for (const auto& step : steps) paths += TRY(transfer::EndState::load(step.own())).paths.size();
  const record::Redo event{paths, steps.front().log_length};
  const bool moved_on = has_moved_on(steps.front());
  const auto judged = std::ranges::find_if(steps, changed_verdict);
  const auto whole = std::ranges::find_if(steps, undoes_the_lane);

  if (TRY(is_on_record(lane_, event))) {
    // It was cut short later than this.
  } else if (judged != steps.end() && !moved_on) {
    lane_ = TRY(judge_again(registry_, lane_.name, {judged->before(), std::nullopt}, event, listener_));
  } else {
    lane_ = TRY(record::add_to_log(registry_, lane_.name, [&](registry::Lane& lane) -> Result<record::Event> {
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
  if (!moved_on) TRY(workspace_->restore_work(steps.front()));
  return transfer::advance(batch.folder, Progress::kDraft);
}

bool takes_up_paths(const transfer::UndoBatch& batch) {
  return std::ranges::any_of(batch.steps, [](const UndoStep& step) {
    return changed_verdict(step) ||
           (undoes_the_lane(step) && static_cast<State>(step.state) == State::kReady);
  });
}

}  // namespace lanekeep::run
