// A folder whose paths are reached without following any symlink on the way.
#pragma once

#include <sys/stat.h>

#include <functional>
#include <optional>

#include "common/sys/result.hpp"
#include "common/sys/unique_fd.hpp"
#include "evidence/access.hpp"

namespace lanekeep::transfer {

using evidence::Access;

struct PathAccess {
  std::string path;
  Access access;

  // As one record of a stored file.
  [[nodiscard]] std::string text() const;
  static PathAccess from(std::string_view text);
};

// What the *at system calls take.
struct Place {
  UniqueFd folder;
  std::string name;
};

// Paths are relative, with no "." or "..". The root is "".
class Tree {
 public:
  static Result<Tree> open(const std::string& root);

  // Fails with ENOENT where a folder on the way is missing, and with ENOTDIR where it is something else.
  [[nodiscard]] Result<Place> place_of(const std::string& path) const;

  // The same, but makes the missing folders, with the permissions that the umask leaves.
  [[nodiscard]] Result<Place> make_place(const std::string& path) const;

  // Nothing where the path, or the way to it, is not there.
  [[nodiscard]] Result<std::optional<struct stat>> examine(const std::string& path) const;
  // Only a regular file.
  [[nodiscard]] Result<UniqueFd> open_to_read(const std::string& path) const;
  [[nodiscard]] Result<std::string> link_target(const std::string& path) const;

  // Visits all that is below `folder`, in order, and each folder for which `visit` says true in turn.
  using Visitor = std::function<Result<bool>(const std::string& path, const struct stat& status)>;
  [[nodiscard]] Result<> visit_below(const std::string& folder, const Visitor& visit) const;

  // Each makes the missing folders, and fails where the path exists.
  [[nodiscard]] Result<UniqueFd> create_file(const std::string& path, mode_t mode) const;
  [[nodiscard]] Result<> create_link(const std::string& path, const std::string& target) const;
  // One that exists is no failure.
  [[nodiscard]] Result<> create_folder(const std::string& path) const;

  // As far as can be: only root may give a file away, and some file systems keep neither owners nor modes.
  // An unknown access, a symlink and a path that is gone are passed over. Only a fault of the disk fails.
  [[nodiscard]] Result<> set_access(const PathAccess& wanted) const;

  [[nodiscard]] const std::string& root() const { return root_; }
  [[nodiscard]] std::string full(const std::string& path) const { return concat(root_, '/', path); }

 private:
  enum class Missing { kFail, kMake };
  Tree(std::string root, UniqueFd fd) : root_(std::move(root)), fd_(std::move(fd)) {}
  [[nodiscard]] Result<Place> walk(const std::string& path, Missing missing) const;

  std::string root_;
  UniqueFd fd_;
};

// Whether a system call failed with this errno for want of room or of a working disk, and not on principle.
bool is_disk_fault(int code);

// Puts the folder `draft` at `folder`, in one step where the system can. What was there is left at `draft`.
Result<> swap_in(const std::string& draft, const std::string& folder);

// The folders above `path`, outermost first: "a" and "a/b" for "a/b/c".
Strings folders_above(std::string_view path);

}  // namespace lanekeep::transfer
