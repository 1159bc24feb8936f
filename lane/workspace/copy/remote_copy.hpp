// The copy on a machine's own disk. It is sent there for each run, and what changed comes back.
#pragma once

#include "lane/workspace/workspace.hpp"

namespace lanekeep::workspace {

std::unique_ptr<Workspace> remote_copy_for(const registry::Lane& lane);

}  // namespace lanekeep::workspace
