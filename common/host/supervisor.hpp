// The host's handle on a lane's supervisor, wherever that runs.
#pragma once

#include "common/sys/spawn.hpp"

namespace lanekeep {

// A running `lane-guest supervise`, whose stdin and stdout are the other end of `channel`.
struct Supervisor {
  UniqueFd channel;  // A stream socket.
  Child process;     // lane-guest itself, or the ssh that leads to it.
};

}  // namespace lanekeep
