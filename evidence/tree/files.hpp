// Reading what a lane may have left: a symlink in place of a folder, a FIFO in place of a file, any depth.
#pragma once

#include <dirent.h>
#include <sys/stat.h>

#include <functional>
#include <memory>
#include <optional>

#include "common/sys/result.hpp"
#include "common/sys/unique_fd.hpp"
#include "evidence/access.hpp"

namespace lanekeep::evidence {

inline constexpr std::size_t kLongestPath = std::size_t{16} << 10;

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

struct Listed {
  std::string name;
  Status status;  // A folder's stamp is left empty.
};

// For a walk, which has just seen each folder on the way as a folder.
class OpenFolder {
 public:
  static Result<OpenFolder> open(int root, const std::string& path);
  [[nodiscard]] int fd() const { return ::dirfd(stream_.get()); }
  // Sorted by name.
  Result<std::vector<Listed>> list();
  // Fills in the status of all but folders, and leaves out those that are gone.
  Result<std::vector<Listed>> examine(std::vector<Listed> listing) const;
  [[nodiscard]] Status status() const;

 private:
  struct Closer {
    void operator()(DIR* stream) const { ::closedir(stream); }
  };
  std::unique_ptr<DIR, Closer> stream_;
  std::string path_;
};

const Listed* find_listed(const std::vector<Listed>& listing, std::string_view name);

// Something in an open folder.
struct FileAt {
  int folder = -1;
  std::string name;
  Status status;
};

// What is at `path` under `root`, reached without following any symlink.
struct Reached {
  UniqueFd folder;
  FileAt file;
};
Result<std::optional<Reached>> reach(const std::string& root, std::string_view path);

using Sink = std::function<Result<>(std::string_view)>;

// Hands over a file's bytes, or a symlink's target. Fails unless there are as many as its status says.
Result<> read_pieces(const FileAt& file, const Sink& sink);
Result<> read_pieces(int fd, const Sink& sink);
Sink append_to(std::string& bytes);

// A regular file's bytes. Anything else is refused, so that nothing waits on a FIFO.
class MappedFile {
 public:
  static Result<MappedFile> open(const std::string& path);
  [[nodiscard]] std::string_view bytes() const { return bytes_; }
  [[nodiscard]] const struct stat& status() const { return status_; }

 private:
  std::shared_ptr<const void> owner_;
  std::string_view bytes_;
  struct stat status_ {};
};

// A regular file of at most 256 MiB; empty if there is none.
Result<std::string> text_if_any(const std::string& path);

// What comes before the next `separator`; `text` moves past it.
std::string_view take_until(std::string_view& text, char separator);

}  // namespace lanekeep::evidence
