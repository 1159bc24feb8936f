#pragma once

#include "lane/registry/registry.hpp"

namespace lanekeep::registry {

// A `lane` that is killed while it enters a lane leaves a folder with nothing but an empty lease, and no
// entry. Removes those.
Result<> remove_false_starts(Registry& registry);

}  // namespace lanekeep::registry
