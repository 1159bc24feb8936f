// The inner side of a lane's entrance (see guard/entrance.hpp), which the lane's first process serves.
#pragma once

#include "common/sys/unique_fd.hpp"
#include "guard/blueprint.hpp"

namespace lanekeep::guard {

struct Inside {
  Blueprint& blueprint;  // Changed only in a fork.
  int entrance = -1;
  int cgroup = -1;
  bool has_engine = false;

  // Says that the command runs. `resolver` may be empty.
  void announce(UniqueFd resolver) const;
  // Answers one note. False once the caller has gone.
  [[nodiscard]] bool serve() const;
};

}  // namespace lanekeep::guard
