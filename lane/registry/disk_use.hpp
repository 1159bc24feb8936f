// How much disk a lane's folder takes. It is measured once, after the lane ends, and then remembered.
#pragma once

#include "lane/registry/registry.hpp"

namespace lanekeep::registry {

// Measures and remembers it, unless the folder has more than `most_entries` or the lane runs.
void note_disk_use(Registry& registry, Lane& lane, std::uint64_t most_entries = UINT64_MAX);

}  // namespace lanekeep::registry
