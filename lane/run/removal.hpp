// Removing a lane that has ended.
#pragma once

#include "lane/registry/registry.hpp"

namespace lanekeep::run {

// Fails, and names them, if undo keeps files for the lane that exist nowhere else, not even in its patch.
Result<> check_undo_kept_no_only_copy(const registry::Registry& registry, const registry::Lane& lane);

// Whether removing the lane would lose changes that exist nowhere else. In doubt, yes.
bool holds_only_copy(const registry::Registry& registry, const registry::Lane& lane);

// That, or changes that were neither committed nor undone.
bool has_unlanded_work(const registry::Registry& registry, const registry::Lane& lane);

// What `remove_lane` would remove, for people.
std::string what_goes_with(const registry::Registry& registry, const registry::Lane& lane);

// Never touches the operator's work tree, a record under --run-dir, or a commit.
Result<> remove_lane(registry::Registry& registry, const registry::Lane& lane);

}  // namespace lanekeep::run
