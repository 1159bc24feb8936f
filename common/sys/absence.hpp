// Tells "it is not there" from "it could not be looked at". Only the first may be taken for nothing.
#pragma once

#include <sys/stat.h>

#include "common/sys/result.hpp"

namespace lanekeep {

inline bool is_absence(int code) { return code == ENOENT || code == ENOTDIR; }

// What was read, or an empty value if there was nothing to read. Any other failure stays one.
template <typename T>
Result<T> empty_if_absent(Result<T> result) {
  if (!result && is_absence(result.error().code)) return T{};
  return result;
}

// As `path_exists`, but fails where it cannot tell.
inline Result<bool> is_present(const std::string& path) {
  struct stat status {};
  if (::lstat(path.c_str(), &status) == 0) return true;
  if (is_absence(errno)) return false;
  return fail_errno("cannot look at ", path);
}

}  // namespace lanekeep
