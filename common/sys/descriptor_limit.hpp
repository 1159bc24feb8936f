// How many descriptors this process may have open.
#pragma once

#include <sys/resource.h>

namespace lanekeep {

// Lifts this process's limit on open descriptors as far as it may go. The usual 1,024 is too few for
// a process that carries a lane's connections.
inline void raise_descriptor_limit() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  // macOS calls its ceiling infinite, and then refuses more than this.
  limit.rlim_cur = limit.rlim_max == RLIM_INFINITY ? 10240 : limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace lanekeep
