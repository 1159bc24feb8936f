// The guard when it is used by itself, without `lane`.
#pragma once

#include "guard/guard.hpp"

namespace lanekeep::guard {

// The request for a command typed in the current folder. Relative paths in `boundary` start from there too.
// The work tree is the enclosing repository's, or else the folder itself.
Result<Request> request_from_here(wire::Boundary boundary, Strings command);

}  // namespace lanekeep::guard
