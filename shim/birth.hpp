// When a file came to be. Unlike its other times, no program can set this one.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace lanekeep::shim {

// In nanoseconds. Empty where the file system keeps no such time.
std::optional<std::int64_t> birth_of(const std::string& path);

}  // namespace lanekeep::shim
