// The gate tests a copy of a work tree, in which tools expect the original's path: a virtual environment or a
// build folder has it written down.
#pragma once

#include "common/wire/plan.hpp"

namespace lanekeep::guest {

// Gives this process a mount namespace in which the work tree lies at `plan.shown_at`, and changes the plan
// to match. No protection depends on it, so where the kernel does not allow it the work tree stays where it
// is. Call it while there is one thread, and before the guard looks at any path.
void show_worktree_elsewhere(wire::Plan& plan);

}  // namespace lanekeep::guest
