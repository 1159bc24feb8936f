// POSIX has no time of birth. Only a lane asks for one, and lanes run on Linux.
#include "shim/birth.hpp"

namespace lanekeep::shim {

std::optional<std::int64_t> birth_of(const std::string& /*path*/) { return std::nullopt; }

}  // namespace lanekeep::shim
