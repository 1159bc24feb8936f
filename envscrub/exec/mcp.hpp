// lane-exec as a Model Context Protocol server with one tool, on stdin and stdout.
#pragma once

#include "common/sys/result.hpp"

namespace lanekeep::exec {

// Returns when stdin has ended and every call has been answered.
Result<> serve_mcp();

}  // namespace lanekeep::exec
