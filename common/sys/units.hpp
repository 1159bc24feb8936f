// Times and sizes, as people write and read them.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "common/sys/result.hpp"

namespace lanekeep {

// "90s", "60m", "1h30m", "1.5 hours", "30d". A number alone is seconds.
Result<std::chrono::milliseconds> parse_duration(std::string_view text);
std::string format_duration(std::chrono::milliseconds duration);

// "8GiB", "512 mb", "1.5G". K, M, G and T count in 1024s however they are spelled. A number alone is bytes.
Result<std::uint64_t> parse_size(std::string_view text);
std::string format_size(std::uint64_t bytes);

// ISO 8601, in UTC, to the millisecond.
std::string timestamp(std::chrono::system_clock::time_point when = std::chrono::system_clock::now());

}  // namespace lanekeep
