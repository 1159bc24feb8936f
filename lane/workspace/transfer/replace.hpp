// "Make these paths hold this": all of them or none, wherever the content comes from.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "common/sys/spawn.hpp"
#include "lane/workspace/transfer/journal.hpp"
#include "lane/workspace/transfer/tree.hpp"

namespace lanekeep::transfer {

struct Replacement {
  std::string path;        // Relative to the work tree.
  std::uint32_t mode = 0;  // As git has it; 0 removes the file or symlink, and S_IFDIR makes a folder.
  Access access;           // If unknown: that of the file which it replaces, or else the umask's.
  std::string source;      // If set, it becomes a `duplicate` of this path under `sources`, access and all.
  std::optional<timespec> time;   // Its time of last change, as utimensat(2) takes it.
  bool displaces_folder = false;  // A folder at the path goes with all that is in it.
};

// With this, folders are as it says and a read-only one is no obstacle. Without, they are treated as git
// treats them: one that loses its last file is removed.
struct Exactness {
  std::set<std::string> unwanted_folders;  // Removed if they end up empty.
  std::map<std::string, Access> access;    // For files and folders that stay where they are.
};

// Where a path's new content is staged, relative to the work tree; empty if it gets none.
using StagedAt = std::function<std::string(const std::string& path)>;

struct Replacements {
  std::string worktree;
  std::vector<Replacement> paths;
  // Writes a path's new bytes, or a symlink's target, to the descriptor.
  std::function<Result<>(const std::string& path, int fd)> write_content;
  // Asked when the new content is ready, just before the work tree is first touched. An error stops it all.
  std::function<Result<>()> may_proceed;
  std::optional<Exactness> exact;
  std::string sources;
  // Called before `may_proceed`, to keep what is about to go. An error stops it all.
  std::function<Result<>(const StagedAt& staged_at)> when_staged;
  Receipt receipt;
};

// Follows no symlink, and removes nothing that is not listed but empty folders: anything else in the way is
// refused. If this process is killed, or the power fails, `recover(journal)` leaves the work tree wholly old
// or wholly new.
Result<> replace_paths(const Replacements& replacements, const std::string& journal);

// For `write_content`: the file's bytes, or the symlink's target.
Result<> copy_content(const Tree& from, const std::string& path, int fd);

// While this lives, a second process stands by to call `recover` the moment this one dies.
// Make it while this process has one thread.
struct Rescuer {
  static Result<Rescuer> start(const std::string& journal);

  UniqueFd lifeline;
  Child process;  // Ended first, so that it never sees the lifeline close.
};

}  // namespace lanekeep::transfer
