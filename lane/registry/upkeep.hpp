// Looking after the lanes' folders: how much disk each takes, and removing those that belong to no lane.
#pragma once

#include "lane/registry/registry.hpp"

namespace lanekeep::registry {

// Measures a lane's folder and remembers the size, unless the folder has more than `most_entries` or the lane
// runs.
void note_disk_use(Registry& registry, Lane& lane, std::uint64_t most_entries = UINT64_MAX);

// A `lane` that is killed while it enters a lane leaves a folder with nothing but an empty lease, and no
// entry. Removes those.
Result<> remove_false_starts(Registry& registry);

}  // namespace lanekeep::registry
