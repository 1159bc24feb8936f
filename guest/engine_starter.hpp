// The first process of the engine's PID namespace.
#pragma once

#include "common/sys/result.hpp"

namespace lanekeep::guest {

inline constexpr const char* kDaemonScript = "lane-dockerd";  // Beside lane-guest.

// Starts the daemon when a client first connects to `listener`, so that a command which uses no container
// pays for none. If the daemon ends, the clients that wait are told why, and the next one starts it again.
// Returns only a failure.
Result<> start_engine_on_demand(int listener);

}  // namespace lanekeep::guest
