#include <fcntl.h>
#include <sys/stat.h>

#include "shim/birth.hpp"

namespace lanekeep::shim {

std::optional<std::int64_t> birth_of(const std::string& path) {
  struct statx status = {};
  if (::statx(AT_FDCWD, path.c_str(), 0, STATX_BTIME, &status) != 0 || (status.stx_mask & STATX_BTIME) == 0)
    return std::nullopt;
  return status.stx_btime.tv_sec * 1'000'000'000 + status.stx_btime.tv_nsec;
}

}  // namespace lanekeep::shim
