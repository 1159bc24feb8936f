#pragma once

#include "vmctl/provider/provider.hpp"

namespace lanekeep::provider {

// Runs lanes on this kernel, in the work tree itself.
std::unique_ptr<Provider> make_local_provider();

}  // namespace lanekeep::provider
