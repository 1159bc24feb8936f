#include <chrono>

#include "evidence/tree/status.hpp"

namespace lanekeep::evidence {

std::int64_t file_clock() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

// What is assumed on Linux of a file system that is not known by name.
Timekeeping timekeeping_of(int /*fd*/) { return Timekeeping::kFiles; }

}  // namespace lanekeep::evidence
