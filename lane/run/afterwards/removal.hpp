// Removing a lane that has ended.
#pragma once

#include "common/host/notice.hpp"
#include "lane/registry/registry.hpp"

namespace lanekeep::run {

// Fails, and says what, if removing the lane would lose changes that exist nowhere else. In doubt, it would.
Result<> check_nothing_is_lost(const registry::Lane& lane);
// That, or changes that were neither committed nor undone.
bool has_unlanded_work(const registry::Lane& lane);

// What `remove_lane` would remove, for people.
std::string what_goes_with(const registry::Lane& lane);
// Never touches the operator's work tree, a record under --run-dir, or a commit.
Result<> remove_lane(registry::Registry& registry, const registry::Lane& lane, const Notify& notify);

}  // namespace lanekeep::run
