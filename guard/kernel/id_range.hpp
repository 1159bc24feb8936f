// The range of ids that a lane with an engine has besides its user's.
#pragma once

#include "guard/engine.hpp"
#include "guard/kernel/features.hpp"

namespace lanekeep::guard {

// From outside the lane. Only root can map more than one id, so the setuid newuidmap and newgidmap do it,
// for the ranges in /etc/subuid and /etc/subgid.
Result<> map_lane_ids(pid_t init, Ids outside, Ids inside, IdRange range);

// From the lane's first process, while it has its capabilities. `process` is the engine's folder in /proc.
Result<> map_engine_ids(int process, Ids user, IdRange range);

// Gives the lane's user all that other ids own in the view's writable folders.
// This process enters the engine's namespace for good, and must be the last one in the lane.
Result<> reclaim_files(int engine_namespace, const View& view);

}  // namespace lanekeep::guard
