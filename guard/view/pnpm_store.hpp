// pnpm writes its store's path into node_modules, and wants to delete a node_modules that names another.
// So a lane gets a store of its own at the path of the operator's. Nothing of theirs is shown for it.
#pragma once

#include "guard/view/layout.hpp"

namespace lanekeep::guard {

// For a finished layout, in a lane that has mounts. `folder` is where the command starts.
void place_pnpm_store(Layout& layout, const Environment& environment, const std::string& folder);

}  // namespace lanekeep::guard
