// Reading what a lane may have left: a symlink in place of a folder, a FIFO in place of a file, any depth.
#pragma once

#include <dirent.h>
#include <sys/stat.h>

#include <functional>
#include <memory>
#include <optional>

#include "common/sys/result.hpp"
#include "common/sys/unique_fd.hpp"
#include "evidence/tree/status.hpp"

namespace lanekeep::evidence {

inline constexpr std::size_t kLongestPath = std::size_t{16} << 10;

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
