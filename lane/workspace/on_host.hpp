// The two workspaces whose files the command writes where they lie on the host.
#pragma once

#include "lane/workspace/workspace.hpp"

namespace lanekeep::workspace {

std::unique_ptr<Workspace> checkout_for(const registry::Lane& lane);
std::unique_ptr<Workspace> linked_tree_for(const registry::Lane& lane);

}  // namespace lanekeep::workspace
