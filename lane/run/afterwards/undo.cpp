#include "lane/run/afterwards/undo.hpp"

#include <algorithm>

#include "common/sys/path.hpp"
#include "evidence/verdict.hpp"
#include "lane/record/history.hpp"
#include "lane/run/afterwards/undo_history.hpp"
#include "lane/run/afterwards/writing.hpp"
#include "lane/workspace/transfer/path_rules.hpp"

namespace lanekeep::run {
namespace {

void add_side_effects(const transfer::EndState& part, Reversal& reversal) {
  for (const auto& [path, kind, access] : part.side_effects) {
    reversal.side_effects.push_back(
        kind == evidence::SideEffect::Kind::kFileAccess ? path : concat(path.empty() ? "." : path, '/'));
  }
}

// For a step that this process did not plan.
Result<> add_all_of(const transfer::UndoStep& step, Reversal& reversal) {
  const auto part = TRY(transfer::EndState::load(step.own()));
  for (const auto& left : part.paths) {
    if (std::ranges::count(step.left_alone, left.path) == 0) reversal.paths.push_back(left.path);
  }
  std::ranges::sort(reversal.paths);
  add_side_effects(part, reversal);
  reversal.in_worktree = step.in_worktree;
  return {};
}

// The files have moved if and only if the folder has its next name, whatever became of the tidying up.
Result<> after_moving(UndoHistory& history, Result<> moved, Reversal& reversal,
                      const std::function<void()>& when_files_done) {
  auto refreshed = history.refresh();
  const auto& latest = history.latest();
  reversal.files_done =
      moved || (refreshed && latest && (latest->is_redone() || !latest->steps.back().is_recorded()));
  if (!reversal.files_done) return moved;
  TRY(std::move(refreshed));
  if (when_files_done) when_files_done();
  return history.finish();
}

class Undoing {
 public:
  Undoing(registry::Registry& registry, registry::Lane& lane, UndoHistory& history, const UndoTerms& terms,
          Undone& undone)
      : registry_(registry), lane_(lane), history_(history), terms_(terms), undone_(undone) {}

  Result<> run() {
    TRY(finish_earlier());
    if (!lane_.verdict || lane_.verdict == static_cast<int>(evidence::VerdictCode::kError)) {
      return fail(lane_.name, " reached no verdict, so its changes are not known; `lane resume ", lane_.name,
                  " -- true` takes all that differs from its baseline as its own");
    }
    auto left = TRY(history_.files().work());
    landed_ = TRY(history_.files().landed());
    const bool in_worktree =
        history_.files().is_in_worktree() || !transfer::written_of(landed_).paths.empty();
    if (!in_worktree) left.side_effects.clear();
    undone_.ignored = left.ignored;
    undone_.unexamined = left.unexamined;
    const auto own = in_worktree ? TRY(own_commit()) : evidence::OwnCommit{};
    const auto chosen = only_unowned() ? left.unowned(lane_.owned) : left;
    if (is_empty(chosen) && !has_stale_verdict()) return nothing_more();

    undone_.in_worktree = in_worktree;
    return in_worktree ? undo_in_worktree(chosen, own) : undo_in_result(chosen);
  }

 private:
  static bool is_empty(const transfer::EndState& part) {
    return part.paths.empty() && part.side_effects.empty();
  }
  [[nodiscard]] bool only_unowned() const { return terms_.extent == Extent::kUnowned; }
  [[nodiscard]] bool has_stale_verdict() const {
    return only_unowned() && lane_.fate != registry::Fate::kUndone &&
           lane_.verdict == static_cast<int>(evidence::VerdictCode::kOwnership);
  }

  // An undo that was cut short is reported by the one that finishes it.
  Result<> finish_earlier() {
    if (const auto& latest = history_.latest();
        latest && !latest->is_redone() && !latest->steps.back().is_recorded()) {
      TRY(add_all_of(latest->steps.back(), undone_));
      undone_.kept_patch = latest->steps.back().kept_patch;
      undone_.files_done = true;
    }
    TRY(history_.finish());
    undone_.files_done = false;
    return {};
  }

  Result<> nothing_more() {
    undone_.files_done = true;
    if (terms_.when_files_done) terms_.when_files_done();
    return {};
  }

  // Without a log to say so, the lane's commit passes for the operator's, which errs towards leaving files.
  [[nodiscard]] Result<evidence::OwnCommit> own_commit() const {
    const bool is_copy = history_.files().traits().is_copy;
    auto history = record::history_of(lane_);
    if (!history && !is_copy) return evidence::OwnCommit{};
    record::Commit commit;
    for (const auto& [time, event] : TRY(std::move(history))) {
      if (std::holds_alternative<record::Start>(event)) commit = {};
      if (const auto* made = std::get_if<record::Commit>(&event)) commit = *made;
    }
    if (is_copy && !TRY(transfer::has_landed_record(lane_.files().landed())) &&
        commit.ref == evidence::ref_of_lane(lane_.name)) {
      return fail(lane_.name, " was committed to ", evidence::branch_of_lane(lane_.name),
                  " and never applied; delete or reset that branch");
    }
    return evidence::OwnCommit{commit.commit, commit.parent};
  }

  Result<transfer::UndoStep> draft(const transfer::EndState& part) {
    const bool gets_new_verdict =
        has_stale_verdict() ||
        (only_unowned() && !std::ranges::all_of(part.paths, &transfer::EndPath::ignored));
    if (gets_new_verdict) TRY(history_.check_paths_are_free());
    transfer::UndoStep step{.only_unowned = only_unowned(),
                            .only_landed = undone_.in_worktree && !history_.files().is_in_worktree(),
                            .in_worktree = undone_.in_worktree};
    for (const auto* paths : {&undone_.left_alone.committed, &undone_.left_alone.entangled})
      step.left_alone.insert(step.left_alone.end(), paths->begin(), paths->end());
    return history_.draft(std::move(step), part, gets_new_verdict);
  }

  Result<> undo_in_result(const transfer::EndState& part) {
    Strings paths;
    for (const auto& left : part.paths) paths.push_back(left.path);
    return conclude(part, paths, [&](transfer::UndoStep& step) {
      return step.save().and_then(
          [&] { return transfer::advance(step.folder, transfer::Progress::kUnrecorded); });
    });
  }

  Result<> undo_in_worktree(const transfer::EndState& chosen, const evidence::OwnCommit& own) {
    TRY(check_nobody_runs(registry_, lane_));
    const auto restoration = TRY(transfer::Restoration::plan(lane_.files().baseline(), chosen, own, landed_));
    undone_.left_alone = restoration.left_alone;
    if (const auto& conflicts = undone_.left_alone.conflicts; !conflicts.empty()) {
      return fail("there is newer work at ", transfer::some_of(conflicts),
                  "; set it aside, or put those files back by hand");
    }
    if (is_empty(restoration.covered) && !has_stale_verdict()) return nothing_more();
    if (history_.files().traits().is_checkout && terms_.confirm && !restoration.restored.empty()) {
      if (!TRY(terms_.confirm(restoration.restored))) return fail("you said no");
      if (TRY(registry_.find(lane_.name)).ended != lane_.ended)
        return fail(lane_.name, " has changed meanwhile; try again");
    }
    const auto writing = TRY(begin_writing(registry_, lane_));
    return conclude(restoration.covered, restoration.restored,
                    [&](transfer::UndoStep& step) { return restoration.carry_out(step, writing.journal); });
  }

  Result<> conclude(const transfer::EndState& part, const Strings& paths,
                    const std::function<Result<>(transfer::UndoStep&)>& move_files) {
    auto step = draft(part);
    return after_moving(history_, step.and_then(move_files), undone_, [&] {
      undone_.paths.insert(undone_.paths.end(), paths.begin(), paths.end());
      std::ranges::sort(undone_.paths);
      const auto is_back = [&](const std::string& path) {
        return std::ranges::binary_search(undone_.paths, path);
      };
      std::erase_if(undone_.ignored, is_back);
      std::erase_if(undone_.unexamined, is_back);
      add_side_effects(part, undone_);
      undone_.kept_patch = step->kept_patch;
      for (const auto& copy : step->only_copies)
        undone_.only_copies.push_back(
            path_join(transfer::name_at(step->folder, transfer::Progress::kRecorded), copy));
      if (terms_.when_files_done) terms_.when_files_done();
    });
  }

  registry::Registry& registry_;
  registry::Lane& lane_;
  UndoHistory& history_;
  const UndoTerms& terms_;
  Undone& undone_;
  transfer::LandedPaths landed_;
};

}  // namespace

Result<> undo(registry::Registry& registry, registry::Lane& lane, const UndoTerms& terms, Undone& undone) {
  auto history = TRY(UndoHistory::open(registry, lane, terms.listener));
  undone.settled_earlier = history.settled_earlier();
  return Undoing(registry, lane, history, terms, undone).run();
}

Result<> redo(registry::Registry& registry, registry::Lane& lane,
              const std::function<void()>& when_files_done, const Listener& listener, Redone& redone) {
  auto history = TRY(UndoHistory::open(registry, lane, listener));
  redone.settled_earlier = history.settled_earlier();
  if (!history.latest()) {
    if (lane.fate == registry::Fate::kUndone) {
      return fail(lane.name, " was undone by a lanekeep that kept only its patch; run `lane diff ", lane.name,
                  " | git apply` in ", lane.worktree);
    }
    redone.files_done = true;
    if (when_files_done) when_files_done();
    return {};
  }
  // A record that cannot be written must not keep the operator from the files. It is tried again below.
  if (!history.latest()->is_redone()) (void)history.finish();

  auto batch = *history.latest();
  const auto& first = batch.steps.front();
  redone.keeps_verdict = history.has_moved_on(first);
  Redone planned = redone;
  for (const auto& step : batch.steps) TRY(add_all_of(step, planned));
  std::optional<Writing> writing;
  const auto move_files = [&]() -> Result<> {
    if (batch.is_redone()) return {};
    if (!redone.keeps_verdict && takes_up_paths(batch)) TRY(history.check_paths_are_free());
    if (first.in_worktree) {
      writing.emplace(TRY(begin_writing(registry, lane)));
      return transfer::redo(batch, lane.worktree, writing->journal, redone.left_alone.conflicts);
    }
    if (redone.keeps_verdict) {
      return fail(
          lane.name,
          " has landed or run again since the undo, so no verdict covers that work; take it by hand from ",
          first.before().result(), "/files");
    }
    return transfer::advance(batch.folder, transfer::Progress::kUnrecorded);
  };
  auto moved = move_files();
  if (!moved && !batch.is_redone() && !writing) return moved;
  TRY(after_moving(history, std::move(moved), redone, [&] {
    redone = planned;
    redone.files_done = true;
    if (when_files_done) when_files_done();
  }));
  redone.more_to_redo = history.latest().has_value();
  return {};
}

}  // namespace lanekeep::run
