// Whether a lane's record can be believed. Every command that shows a record asks here, so that none shows as
// sound what `lane log --verify` rejects.
#pragma once

#include "common/sys/result.hpp"
#include "lane/registry/lane.hpp"

namespace lanekeep::report {

// Starts a verdict, or a warning, whose record fails the check.
inline constexpr std::string_view kUnverified = "UNVERIFIED: ";

// The audit log must be intact, and a finished run's verdict and patch must be the ones that it vouches for.
Result<> check_record(const registry::Lane& lane);

}  // namespace lanekeep::report
