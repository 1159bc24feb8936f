#pragma once

#include "common/sys/usage.hpp"

namespace lanekeep::cli {

// For a shell to offer: the lanes, requests, VMs, images or presets that `option` could name just now.
// It makes no state where there is none, and keeps quiet about any failure.
std::vector<usage::Term> existing_values(const usage::Form& form, const usage::Option& option);

}  // namespace lanekeep::cli
