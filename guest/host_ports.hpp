// The broker's ports, for a lane with no network namespace. They are the machine's, so another lane may have
// them.
#pragma once

#include "common/sys/unique_fd.hpp"
#include "common/wire/plan.hpp"

namespace lanekeep::guest {

// Listens on each of the plan's ports. One that is in use is replaced by a free one, in the plan and in
// all that the plan tells the lane.
Result<std::vector<UniqueFd>> take_host_ports(wire::Plan& plan);

}  // namespace lanekeep::guest
