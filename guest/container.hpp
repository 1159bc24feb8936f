// lane-guest in a container that holds one lane: as its first process, and as its supervisor.
#pragma once

#include "common/wire/plan.hpp"
#include "guard/guard.hpp"

namespace lanekeep::guest {

// Keeps the container alive for that long, and collects its orphans.
Result<> hold_container(std::chrono::seconds lifetime);

// Checks that this is such a container, ends what an earlier command left in it, and gives the plan the
// image's variables.
Result<> settle_in_container(wire::Plan& plan);

// In such a container, waits for the end of `input`. A cluster may drop what is still on its way when a
// command ends.
void wait_until_received(int input);

// Shows the lane all of the image, and its /tmp.
void show_image(guard::Request& request);

}  // namespace lanekeep::guest
