// The workspace that is a copy on a machine's own disk. What comes back is kept in the lane's folder, as its
// result, until it lands.
#pragma once

#include "lane/workspace/workspace.hpp"

namespace lanekeep::workspace {

std::unique_ptr<Workspace> copy_for(const registry::Lane& lane);

}  // namespace lanekeep::workspace
