#include "guest/transfer/walk.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <climits>

#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/tar/reader.hpp"
#include "guest/transfer/inventory.hpp"

namespace lanekeep::guest {
namespace {

// Each level holds a descriptor.
constexpr int kDeepestFolder = 256;
// An archive states a file's size first, and a file that is being written would not keep to it.
constexpr std::uint64_t kLargestReadWhole = std::uint64_t{16} << 20;

// Lends the owner the rights that the lane took away from a file or folder, for this object's life.
class Unlocked {
 public:
  Unlocked(const Found& found, mode_t rights) : found_(found) {
    lent_ = (found.status.st_mode & rights) != rights && set_mode(found.status.st_mode | rights);
  }
  Unlocked(const Unlocked&) = delete;
  ~Unlocked() {
    if (lent_) set_mode(found_.status.st_mode);
  }

 private:
  bool set_mode(mode_t mode) {
    return ::fchmodat(found_.folder, found_.name.c_str(), mode & 07777, AT_SYMLINK_NOFOLLOW) == 0;
  }

  const Found& found_;
  bool lent_ = false;
};

Result<UniqueFd> open_found(const Found& found, int flags) {
  UniqueFd fd(::openat(found.folder, found.name.c_str(), flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!fd) return fail_errno("cannot open ", found.path);
  return fd;
}

Result<std::string> target_of(const Found& link) {
  std::array<char, PATH_MAX> target;
  const auto length = ::readlinkat(link.folder, link.name.c_str(), target.data(), target.size());
  if (length < 0) return fail_errno("cannot read the link ", link.path);
  return std::string(target.data(), length);
}

Result<UniqueFd> open_unlocked(const Found& file) {
  const Unlocked unlocked(file, S_IRUSR);
  return open_found(file, O_RDONLY);
}

}  // namespace

Result<Found> Found::root(const std::string& folder) {
  Found root{.folder = AT_FDCWD, .name = folder};
  if (::lstat(folder.c_str(), &root.status) != 0) return fail_errno("cannot examine ", folder);
  return root;
}

Result<> for_each_in(const Found& folder, const std::function<Result<>(const Found&)>& visit) {
  if (folder.depth > kDeepestFolder)
    return fail(folder.path, " is more than ", kDeepestFolder, " folders deep");
  const Unlocked unlocked(folder, S_IRUSR | S_IXUSR);
  const auto fd = TRY(open_found(folder, O_RDONLY | O_DIRECTORY));
  for (const auto& name : TRY(list_folder(fd.get(), folder.path))) {
    Found found{
        .folder = fd.get(), .name = name, .path = path_join(folder.path, name), .depth = folder.depth + 1};
    if (::fstatat(fd.get(), name.c_str(), &found.status, AT_SYMLINK_NOFOLLOW) != 0) {
      if (errno == ENOENT) continue;
      return fail_errno("cannot examine ", found.path);
    }
    const auto mode = found.status.st_mode;
    if (!S_ISDIR(mode) && !S_ISREG(mode) && !S_ISLNK(mode)) continue;
    // A checkpoint is taken while the lane is at work, so a file may go at any moment.
    if (auto visited = visit(found); !visited && visited.error().code != ENOENT) return visited;
  }
  return {};
}

Result<std::uint64_t> digest_of(const Found& found) {
  ContentDigest digest;
  if (S_ISLNK(found.status.st_mode)) {
    digest.add(TRY(target_of(found)));
    return digest.value;
  }
  const auto file = TRY(open_unlocked(found));
  std::array<char, tar::Reader::kPiece> buffer;
  for (;;) {
    const auto count = ::read(file.get(), buffer.data(), buffer.size());
    if (count < 0) return fail_errno("cannot read ", found.path);
    if (count == 0) return digest.value;
    digest.add({buffer.data(), static_cast<std::size_t>(count)});
  }
}

Result<> add_found(tar::Writer& writer, const Found& found, tar::Entry entry) {
  if (S_ISLNK(found.status.st_mode)) {
    entry.kind = tar::Kind::kSymlink;
    entry.target = TRY(target_of(found));
    return writer.add(entry);
  }
  const auto file = TRY(open_unlocked(found));
  entry.size = found.status.st_size;
  if (entry.size > kLargestReadWhole) return writer.add_from(entry, file.get());
  return writer.add(entry, TRY(read_all(file.get(), 4 * kLargestReadWhole)));
}

}  // namespace lanekeep::guest
