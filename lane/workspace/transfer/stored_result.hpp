// A result as the host keeps it: `files/`, and an `index` of what has no content.
#pragma once

#include "common/sys/result.hpp"

namespace lanekeep::transfer {

Result<> write_result_index(const std::string& folder, const Strings& deleted, const Strings& withheld);

}  // namespace lanekeep::transfer
