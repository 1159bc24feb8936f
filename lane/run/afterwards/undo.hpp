// Taking a lane's work back, and having it again. Nothing is destroyed, and each can be repeated if cut
// short.
#pragma once

#include <functional>

#include "lane/registry/registry.hpp"
#include "lane/run/events.hpp"
#include "lane/workspace/transfer/undo.hpp"

namespace lanekeep::run {

enum class Extent { kEverything, kUnowned };

// What an undo or a redo has done. It is filled in as far as things got, after a failure too.
struct Reversal {
  bool settled_earlier = false;  // A change that had been cut short was settled first.
  bool files_done = false;
  bool in_worktree = true;  // Else only a copy's result has changed.
  Strings paths;
  Strings side_effects;  // Folders, which end in a slash, and files of which only the access changed.
  transfer::LeftAlone left_alone;
};

struct Undone : Reversal {
  Strings ignored;      // Ignored files that the lane changed, and of which there is no copy.
  Strings unexamined;   // Ignored folders, in which it may have changed anything.
  Strings only_copies;  // Where the files are kept that no patch holds.
  std::string kept_patch;
};

struct Redone : Reversal {
  bool keeps_verdict = false;  // The lane has run again or been committed since, so only the files are back.
  bool more_to_redo = false;   // There is work that was undone before that.
};

struct UndoTerms {
  Extent extent = Extent::kEverything;
  // Asked, with the paths, before anything changes in a work tree where the operator's edits may pass for
  // the lane's. Without it the answer is yes.
  std::function<Result<bool>(const Strings& paths)> confirm;
  // Called once the files are back, before the lane gets its new verdict.
  std::function<void()> when_files_done;
  Listener listener;  // Is told of that verdict.
};

// In both, `lane` is kept up to date.
Result<> undo(registry::Registry& registry, registry::Lane& lane, const UndoTerms& terms, Undone& undone);
Result<> redo(registry::Registry& registry, registry::Lane& lane,
              const std::function<void()>& when_files_done, const Listener& listener, Redone& redone);

}  // namespace lanekeep::run
