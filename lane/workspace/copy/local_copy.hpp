// The copy on this machine, which --copy gives a lane. It lies in the lane's folder, lasts through
// follow-ups, and is mounted over the work tree's own path for the command.
#pragma once

#include "lane/workspace/workspace.hpp"

namespace lanekeep::workspace {

std::unique_ptr<Workspace> local_copy_for(const registry::Lane& lane);

}  // namespace lanekeep::workspace
