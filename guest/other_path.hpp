// Shows a copy of a work tree at the original's path, where tools expect it: a virtual environment or a build
// folder has that written down. Call either function while there is one thread, and before the guard looks at
// any path.
#pragma once

#include "common/wire/plan.hpp"

namespace lanekeep::guest {

// Gives this process a mount namespace in which the work tree lies at `plan.shown_at`, and changes the plan
// to match. No protection depends on it, so where the kernel does not allow it the work tree stays where it
// is.
void show_worktree_elsewhere(wire::Plan& plan);

// Gives it one in which `plan.copy` covers the work tree. Without that, the command must not run.
Result<> cover_worktree_with_copy(const wire::Plan& plan);

}  // namespace lanekeep::guest
