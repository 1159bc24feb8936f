// What the guard leaves in a lane for a `lane-guard` that is run there.
#pragma once

#include <optional>

#include "common/wire/boundary.hpp"
#include "common/wire/contract.hpp"

namespace lanekeep::guard {

inline constexpr const char* kOuterLaneFile = "/lane/guard";

struct OuterLane {
  wire::Profile profile = wire::Profile::kStandard;
  Strings writable;  // The host's paths.
  wire::Contract contract;
};

std::string encode(const OuterLane& lane);

// The lane that this process is in, if it is in one.
Result<std::optional<OuterLane>> find_outer_lane();

}  // namespace lanekeep::guard
