// A plan as the supervisor in a VM needs it.
#pragma once

#include "common/wire/plan.hpp"
#include "vmctl/entry.hpp"

namespace lanekeep::vm {

// Fails on what a VM cannot honour.
Result<> check_fits_a_vm(const wire::Plan& plan);

// Where to try to put a work tree in the guest, best first. Its own path keeps absolute paths in the
// repository and in the agent's output true.
Strings guest_places_for(const std::string& worktree);

// Moves the plan's paths to `worktree`, and leaves no variable of the host's but those asked for by name.
wire::Plan plan_for_guest(wire::Plan plan, const std::string& worktree, std::chrono::milliseconds usual_time);

// Where the VM runs an OCI image: gives the agent's plan that image's variables in place of the guest's usual
// ones, and shows it the image's folders.
void fit_to_image(wire::Plan& plan, const Entry& entry);

}  // namespace lanekeep::vm
