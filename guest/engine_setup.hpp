// Gives a lane in a VM the image's container engine.
#pragma once

#include "common/wire/plan.hpp"
#include "guard/guard.hpp"

namespace lanekeep::guest {

// Adds the engine to `request`, and its client's settings to HOME. Images and volumes last as long as the VM,
// and only one engine may use them: the result is the lock that says so.
Result<UniqueFd> equip_with_engine(const wire::Plan& plan, guard::Request& request);

}  // namespace lanekeep::guest
