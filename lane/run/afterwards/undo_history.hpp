// A lane's undos and redos: starting one, and bringing the lane's record in line once its files have moved.
//
// The files move first, in one step that also marks the undo or redo as unrecorded. All that follows can be
// done any number of times, so whichever command comes next finishes it.
#pragma once

#include "lane/registry/registry.hpp"
#include "lane/run/events.hpp"
#include "lane/workspace/transfer/end_state.hpp"
#include "lane/workspace/transfer/undone.hpp"
#include "lane/workspace/workspace.hpp"

namespace lanekeep::run {

class UndoHistory {
 public:
  // Waits for other commands on this lane, and settles the work tree's journal. `lane` is read again, and
  // kept up to date from then on. It and `registry` outlive this. `listener` is told of a new verdict.
  static Result<UndoHistory> open(registry::Registry& registry, registry::Lane& lane, Listener listener);

  [[nodiscard]] bool settled_earlier() const { return settled_earlier_; }
  [[nodiscard]] workspace::Workspace& files() const { return *workspace_; }
  // The undos that the next redo is for.
  [[nodiscard]] const std::optional<transfer::UndoBatch>& latest() const { return latest_; }
  // Whether the lane has run again, been committed or been applied since. Its verdict is then a later one.
  [[nodiscard]] bool has_moved_on(const transfer::UndoStep& step) const;

  // A draft of the step that undoes `part`, with copies of all that it will change in the lane's folder.
  Result<transfer::UndoStep> draft(transfer::UndoStep step, const transfer::EndState& part,
                                   bool gets_new_verdict);
  // Fails if another lane holds paths that this one would take up again.
  Result<> check_paths_are_free();
  // Reads the steps again, once files have moved or failed to.
  Result<> refresh();
  // Does what is left of an undo or a redo whose files have moved.
  Result<> finish();

 private:
  UndoHistory(registry::Registry& registry, registry::Lane& lane, Listener listener,
              transfer::UndoneWork undone);
  [[nodiscard]] std::optional<std::uint64_t> runs_and_commits() const;
  Result<> finish_undo(transfer::UndoStep& step);
  Result<> finish_redo(transfer::UndoBatch& batch);

  registry::Registry& registry_;
  registry::Lane& lane_;
  std::unique_ptr<workspace::Workspace> workspace_;
  Listener listener_;
  transfer::UndoneWork undone_;
  std::optional<transfer::UndoBatch> latest_;
  bool settled_earlier_ = false;
};

// Whether redoing the batch makes the lane hold its paths again.
bool takes_up_paths(const transfer::UndoBatch& batch);

}  // namespace lanekeep::run
