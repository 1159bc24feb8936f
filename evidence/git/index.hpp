// Git's index, versions 2 to 4, split or sparse, as gitformat-index(5) describes it.
//
// It is read here because neither alternative will do. libgit2 1.5 refuses a split or sparse index and one
// written with feature.manyFiles. `git ls-files` has no stable way to print stat data, and sets the mtime of
// a shared index, which is a write to the repository.
#pragma once

#include <deque>
#include <span>

#include "evidence/git/hash.hpp"
#include "evidence/tree/files.hpp"

namespace lanekeep::evidence {

inline constexpr std::uint32_t kGitlinkMode = 0160000;
inline constexpr std::uint32_t kTreeMode = 0040000;  // A sparse index's folder, whose path ends in a slash.

struct IndexEntry {
  std::string_view path;
  const char* fields = nullptr;  // In the file: ten 32-bit numbers, then the id.
  std::uint16_t flags = 0;
  std::uint16_t more_flags = 0;
  HashKind hash = HashKind::kSha1;

  [[nodiscard]] std::uint32_t mode() const;
  [[nodiscard]] std::string_view id() const { return {fields + 40, id_length(hash)}; }
  [[nodiscard]] Stamp stamp() const;  // Its size is cut to 32 bits.
  [[nodiscard]] int stage() const { return flags >> 12 & 3; }
  [[nodiscard]] bool assume_unchanged() const { return (flags & 0x8000) != 0; }
  [[nodiscard]] bool skip_worktree() const { return (more_flags & 0x4000) != 0; }
  [[nodiscard]] bool intent_to_add() const { return (more_flags & 0x2000) != 0; }
};

using IndexRange = std::span<const IndexEntry>;

struct Index {
  std::vector<IndexEntry> entries;  // By path, then stage.
  std::string_view cached_trees;    // The TREE extension.
  Stamp stamp;  // The file's own; empty if it is absent or split, or stamps prove nothing there.
  std::int64_t written = 0;

  std::deque<MappedFile> files;
  std::deque<std::string> paths;

  // An absent index is empty.
  static Result<Index> read(const std::string& git_folder, HashKind hash);

  // Whether git took `entry` from the very file that has `status`, and no write could have followed unseen.
  // Unlike git, this minds the ctime always, and no flag.
  [[nodiscard]] bool vouches_for(const IndexEntry& entry, const Status& status) const;
};

// In both, all paths in `range` share their first `skip` bytes, and the last argument is what follows those.
const IndexEntry* find_entry(IndexRange range, std::size_t skip, std::string_view name);
IndexRange entries_under(IndexRange range, std::size_t skip, std::string_view folder_and_slash);

}  // namespace lanekeep::evidence
