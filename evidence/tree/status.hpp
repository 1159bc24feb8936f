// What the file system says of a file, and what that proves about its contents.
#pragma once

#include <sys/stat.h>

#include <optional>

#include "common/sys/result.hpp"
#include "evidence/access.hpp"

namespace lanekeep::evidence {

enum class FileType : std::uint8_t { kFile, kExecutable, kSymlink, kSpecial, kFolder };

inline constexpr std::uint32_t kSymlinkMode = 0120000;
inline constexpr std::uint32_t kSpecialMode = 0010000;  // FIFOs, sockets and devices, for which git has none.
std::uint32_t git_mode(FileType type);
inline bool is_regular(FileType type) { return type == FileType::kFile || type == FileType::kExecutable; }

// Every write moves the ctime, and no call puts it back.
struct Stamp {
  std::int64_t ctime = 0;  // Nanoseconds.
  std::uint64_t size = 0;
  std::uint32_t rest = 0;  // The mtime and inode, folded.

  static Stamp from(std::int64_t ctime, std::int64_t mtime, std::uint64_t inode, std::uint64_t size);
  bool operator==(const Stamp&) const = default;
  // From when on a write is sure to get another ctime. File systems keep time in ticks.
  [[nodiscard]] std::int64_t settled_at() const;
};

// Now, by the clock that stamps files.
std::int64_t file_clock();

// What an unmoved ctime proves on a file system.
enum class Timekeeping {
  kNothing,  // tmpfs lets a write through a shared mapping go unstamped.
  kFiles,
  kFilesAndFolders,  // A folder's moves whenever a name in it comes or goes.
};
Timekeeping timekeeping_of(int fd);

struct Status {
  FileType type = FileType::kFile;
  Stamp stamp;
  Access access;

  static Status from(const struct stat& status);
  // A change of access moves the stamp, and not every snapshot has it.
  bool operator==(const Status& other) const { return type == other.type && stamp == other.stamp; }
};

std::int64_t mtime_of(const struct stat& status);

// Nothing where there is nothing. A symlink is not followed.
Result<std::optional<Status>> status_at(int folder, const std::string& name);

}  // namespace lanekeep::evidence
