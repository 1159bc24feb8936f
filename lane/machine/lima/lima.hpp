// Lanes in a Lima VM.
#pragma once

#include "image/builder/store.hpp"
#include "lane/machine/machine.hpp"

namespace lanekeep::provider {

// Its sites keep a lane's result in "result" under the lane's folder. An empty `image` is the usual one.
// Where it `needs` containers, each command at its sites gets the engine.
std::unique_ptr<Provider> make_lima_provider(std::string image = {}, image::Needs needs = {});

}  // namespace lanekeep::provider

namespace lanekeep::vm {

// Fails, with the fix, where no VM could run this plan: no Lima, no QEMU, no image. Leaves nothing behind.
Result<> check_ready(const wire::Plan& plan, const std::string& image = {}, image::Needs needs = {});

// Removes the VMs that nothing needs any more, and says so. Next to free where there never was one.
void reap_at_start();

}  // namespace lanekeep::vm
