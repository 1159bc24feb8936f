// A lane's own linked work tree, on the branch lane/NAME.
#pragma once

#include "vmctl/registry/lane.hpp"
#include "vmctl/run/task.hpp"

namespace lanekeep::run {

std::string branch_of(const registry::Lane& lane);

// Checks out the HEAD of the task's repository at `lane.worktree`, and moves the task's paths there.
Result<> move_to_own_worktree(const registry::Lane& lane, Task& task);

// What is in the work tree and in no commit, as `git status` lists it.
Result<Strings> uncommitted_in(const registry::Lane& lane);

// Removes the work tree, and the branch unless it holds a commit that nothing else does. True if the branch
// stays.
Result<bool> remove_own_worktree(const registry::Lane& lane);

}  // namespace lanekeep::run
