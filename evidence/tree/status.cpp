#include "evidence/tree/status.hpp"

#include <fcntl.h>

#include <array>

namespace lanekeep::evidence {
namespace {

constexpr std::int64_t kSecond = 1'000'000'000;

std::int64_t nanoseconds(const timespec& time) {
  // Unsigned, since a lane can set an mtime that overflows.
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(time.tv_sec) * kSecond + time.tv_nsec);
}

}  // namespace

std::uint32_t git_mode(FileType type) {
  constexpr std::array<std::uint32_t, 5> kModes{0100644, 0100755, kSymlinkMode, kSpecialMode, 0040000};
  return kModes.at(static_cast<std::size_t>(type));
}

Stamp Stamp::from(std::int64_t ctime, std::int64_t mtime, std::uint64_t inode, std::uint64_t size) {
  // Git's index keeps 32 bits of an inode.
  const auto mixed = (static_cast<std::uint64_t>(mtime) ^ (inode << 32)) * 0x9E3779B97F4A7C15;
  return {ctime, size, static_cast<std::uint32_t>(mixed >> 32)};
}

std::int64_t Stamp::settled_at() const {
  // A kernel's tick and exFAT's are at most 10 ms. FAT's is 2 s, and its times have no fraction.
  return ctime + (ctime % kSecond == 0 ? 2 * kSecond : 0) + kSecond / 50;
}

std::int64_t mtime_of(const struct stat& status) { return nanoseconds(status.st_mtim); }

Status Status::from(const struct stat& status) {
  const auto mode = status.st_mode;
  const auto type = S_ISREG(mode)   ? (mode & S_IXUSR) != 0 ? FileType::kExecutable : FileType::kFile
                    : S_ISDIR(mode) ? FileType::kFolder
                    : S_ISLNK(mode) ? FileType::kSymlink
                                    : FileType::kSpecial;
  return {type, Stamp::from(nanoseconds(status.st_ctim), mtime_of(status), status.st_ino, status.st_size),
          Access::from(status)};
}

Result<std::optional<Status>> status_at(int folder, const std::string& name) {
  struct stat status;
  if (::fstatat(folder, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0) return Status::from(status);
  if (errno == ENOENT || errno == ENOTDIR) return std::nullopt;
  return fail_errno("cannot examine ", name);
}

}  // namespace lanekeep::evidence
