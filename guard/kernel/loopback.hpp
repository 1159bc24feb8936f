#pragma once

#include <cstdint>

#include "common/sys/result.hpp"
#include "common/sys/unique_fd.hpp"

namespace lanekeep::guard {

// A new network namespace has a loopback device, but it is down.
Result<> raise_loopback();

Result<UniqueFd> listen_on_loopback(std::uint16_t port);

}  // namespace lanekeep::guard
