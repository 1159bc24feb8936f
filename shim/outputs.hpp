// Calls that would be reads, but for files that they name: `diff --output`, `archive -o` and their like.
#pragma once

#include "shim/invocation.hpp"

namespace lanekeep::shim {

// All that the call writes, as absolute paths without symlinks; a folder's ends in a slash. Nothing where it
// may change anything else.
std::optional<Strings> outputs_of(const Invocation& call);

}  // namespace lanekeep::shim
