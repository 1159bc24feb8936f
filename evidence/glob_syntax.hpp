// What reading a glob and running one have in common.
#pragma once

#include <string_view>

namespace lanekeep::evidence {

// The length of the `[...]` that `text` starts with; 0 if it is not closed within the name.
std::size_t bracket_length(std::string_view text);

}  // namespace lanekeep::evidence
