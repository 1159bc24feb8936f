// LANEKEEP_LOG=debug: each step, mount, subprocess and ruling on stderr, with its time. People paste this log
// into bug reports, so every line is redacted.
#pragma once

#include <functional>

#include "common/sys/result.hpp"

namespace lanekeep::debug {

// Turns the log on if the variable asks for that. Known shapes of credentials are always masked.
Result<> start_log(const std::string& program);

// From now on each line also passes through `redact`.
void also_redact_with(std::function<std::string(std::string_view)> redact);

}  // namespace lanekeep::debug
