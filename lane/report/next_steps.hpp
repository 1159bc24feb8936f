// What the operator most likely wants after a verdict.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "lane/registry/lane.hpp"

namespace lanekeep::report {

// Both throw on a manifest that lacks a field.

// The most likely first, and none for a lane that has nothing left to do. Following the last one, again and
// again, always ends the lane. A lane with no verdict needs no manifest.
Strings next_steps(const registry::Lane& lane, const nlohmann::ordered_json& manifest);

// The least that a policy would have to add to cover what the lane changed and was denied.
struct Suggestion {
  Strings own;
  Strings network;
};
Suggestion suggest(const nlohmann::ordered_json& manifest);

}  // namespace lanekeep::report
