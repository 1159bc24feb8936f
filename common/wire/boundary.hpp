// What a lane may touch, know and use up.
#pragma once

#include <chrono>
#include <cstdint>

#include "common/sys/environment.hpp"

namespace lanekeep::wire {

enum class Profile { kLocked, kStandard, kCompat };

// 0 is no limit.
struct Limits {
  std::chrono::milliseconds time{0};
  std::uint64_t memory = 0;  // bytes
  std::uint64_t disk = 0;    // bytes of private disk
  std::uint64_t processes = 0;
  std::uint64_t cpus = 0;
};

// Whether a protection that cannot be applied stops the run.
enum class Effort { kAllOrNothing, kBestEffort };

// Paths are absolute, or relative to the work tree's root.
struct Boundary {
  Profile profile = Profile::kStandard;
  Strings read;
  Strings write;
  Strings hide;  // In the work tree these may be globs, which the host turns into paths.
  Strings show;  // Exceptions to those. Only the host reads them.
  Limits limits;
  Effort effort = Effort::kAllOrNothing;
};

struct EnvironmentRules {
  Strings keep;
  Strings drop;
  Environment set;  // Applied last, and never scrubbed.
};

}  // namespace lanekeep::wire
