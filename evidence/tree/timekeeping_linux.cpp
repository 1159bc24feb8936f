#include <linux/magic.h>
#include <sys/vfs.h>

#include <ctime>

#include "evidence/tree/status.hpp"

namespace lanekeep::evidence {

std::int64_t file_clock() {
  timespec now{};
  ::clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return now.tv_sec * std::int64_t{1'000'000'000} + now.tv_nsec;
}

Timekeeping timekeeping_of(int fd) {
  struct statfs system {};
  if (::fstatfs(fd, &system) != 0) return Timekeeping::kNothing;
  switch (static_cast<std::uint32_t>(system.f_type)) {
    case TMPFS_MAGIC:
    case RAMFS_MAGIC:
      return Timekeeping::kNothing;
    case EXT4_SUPER_MAGIC:
    case XFS_SUPER_MAGIC:
    case BTRFS_SUPER_MAGIC:
      return Timekeeping::kFilesAndFolders;
    default:
      return Timekeeping::kFiles;
  }
}

}  // namespace lanekeep::evidence
