// A lane's own linked work tree, on the branch lane/NAME.
#pragma once

#include "lane/registry/lane.hpp"
#include "lane/run/task.hpp"

namespace lanekeep::run {

// Checks out the HEAD of the task's repository at `lane.worktree`, and moves the task's paths there.
Result<> move_to_own_worktree(const registry::Lane& lane, Task& task);

// The paths that `git status` lists in the work tree, and those that git tracks there.
Result<Strings> uncommitted_in(const registry::Lane& lane);
Result<Strings> tracked_in(const registry::Lane& lane);

// Removes the work tree, and the branch unless it holds a commit that nothing else does. True if the branch
// stays.
Result<bool> remove_own_worktree(const registry::Lane& lane);

}  // namespace lanekeep::run
