// Puts a lane's files back as they were at the end of a turn.
#pragma once

#include "lane/run/lane_run.hpp"

namespace lanekeep::run {

// All or nothing, and then it judges the lane again. Every checkpoint stays, so a later turn can be had back
// in the same way. Where another lane holds one of its paths, `conflict` gets that lane's name.
Result<Ended> rewind(registry::Registry& registry, const registry::Lane& lane, std::uint64_t turn,
                     const Listener& listener, std::string& conflict);

}  // namespace lanekeep::run
