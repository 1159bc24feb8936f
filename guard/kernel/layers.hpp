// The mounts that put a copy in a work tree's place, before any guard is built.
#pragma once

#include "common/sys/result.hpp"

namespace lanekeep::guard {

// Gives this process a mount namespace whose mounts the host does not see. Call it while there is one thread.
Result<> enter_own_mount_namespace();

// Shows the folder `lower` at the open folder `target`, as an overlay. Writes go to `upper` in the folder
// `layer`, and whatever has a whiteout in its `mask` is absent. A `lower` that is gone counts as empty.
Result<> mount_layer(const std::string& lower, const std::string& layer, int target);

}  // namespace lanekeep::guard
