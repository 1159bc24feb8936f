// The shim's log of refusals, which the lane could write to as well.
#pragma once

#include "evidence/verdict.hpp"

namespace lanekeep::evidence {

// An absent log is empty. A malformed line counts as a refused change, and so does all past 256 MiB.
Result<RefusalTally> read_guard_log(const std::string& path);

}  // namespace lanekeep::evidence
