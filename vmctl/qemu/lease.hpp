// How long a VM may live.
#pragma once

#include <chrono>

#include "common/sys/result.hpp"

namespace lanekeep::vm {

using Moment = std::chrono::sys_time<std::chrono::milliseconds>;
Moment now();

struct Lease {
  Moment deadline;
  std::string owner;  // A process token; the VM ends with that process. Empty for none.
};

std::string encode(const Lease& lease);
Result<Lease> decode_lease(std::string_view text);

// Why the lease is over, or empty while it holds.
std::string lapse_of(const Lease& lease);
inline constexpr const char* kOwnerHasEnded = "the process that owned it has ended";

}  // namespace lanekeep::vm
