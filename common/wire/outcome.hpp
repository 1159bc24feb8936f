// How a command ended, and why.
#pragma once

#include <string>

namespace lanekeep::wire {

enum class Ending {
  kExited,
  kSignaled,
  kNotStarted,
  kTimeLimit,
  kMemoryLimit,
  kProcessLimit,
  kDiskLimit,
  kGitMoved,  // The guard found the git folder renamed.
};
inline constexpr Ending kLastEnding = Ending::kGitMoved;

// How a command ended, apart from why.
struct Outcome {
  Ending ending = Ending::kExited;
  int status = 0;      // As a shell shows it: 128+N for a signal, 126 or 127 if not started, 124 on time.
  std::string reason;  // For people; empty after a plain exit.
};

}  // namespace lanekeep::wire
