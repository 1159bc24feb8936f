// SHA-256 digests and random names.
#pragma once

#include <string>
#include <string_view>

#include "common/sys/result.hpp"

namespace lanekeep {

// In lower-case hex.
std::string sha256_of(std::string_view bytes);
Result<std::string> sha256_of_file(const std::string& path);

// `bytes` random bytes, in hex.
std::string random_hex(std::size_t bytes);

}  // namespace lanekeep
