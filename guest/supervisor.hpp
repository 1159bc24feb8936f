// A lane's supervisor, the same in place and in a VM. It stays outside the boundary that it sets up.
//
// guest/ is lane-guest, the far end of the channel from `lane`. It trusts the host's plan, and neither the
// command nor the files that the command leaves.
#pragma once

#include "common/sys/result.hpp"
#include "common/sys/unique_fd.hpp"

namespace lanekeep::guest {

// Runs the one plan that arrives on the channel. When the channel closes, the lane ends.
// Failures go to the host; only one that cannot be sent is returned.
Result<> supervise(UniqueFd in, UniqueFd out);

}  // namespace lanekeep::guest
