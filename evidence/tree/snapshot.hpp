// A work tree and its repositories at one moment: the truth that a lane is judged against.
//
// evidence/tree/ records a work tree and compares it later. It trusts the change times that the kernel
// keeps, and no name, link or content in the tree.
#pragma once

#include <deque>

#include "common/git/ignore.hpp"
#include "evidence/git/state.hpp"

namespace lanekeep::evidence {

// One name in a folder.
struct Entry {
  enum Flag : std::uint8_t {
    kIgnored = 1,
    kRacy = 2,       // A write might leave the same stamp: it is so new, or its file system so lax.
    kFromIndex = 4,  // `id` is the index's, and the file was not read.
    kInLfs = 8,
    kKept = 16,  // The baseline has a copy.
  };

  std::string_view name;
  Status status;
  std::uint8_t flags = 0;
  std::string_view id;  // As a blob. Empty where the stamp alone must do.

  [[nodiscard]] bool has(Flag flag) const { return (flags & flag) != 0; }
  [[nodiscard]] bool is_folder() const { return status.type == FileType::kFolder; }
  void append_to(std::string& packed) const;
};

struct Folder {
  enum Flag : std::uint8_t {
    kIgnored = 1,
    kNotEntered = 2,
    kHasDotGit = 4,
    kLooksBare = 8,
    kSubmodule = 16,
    kSmall = 32,  // Wholly ignored, and entered only because that cost so little.
  };

  std::string_view path;  // The root is "".
  std::uint32_t scope = 0;
  std::uint8_t flags = 0;
  std::string_view ignore_text;
  std::string_view packed;  // Its entries, by name. Unpacked a folder at a time, they take little memory.
  Stamp stamp;              // Empty unless an equal stamp proves that it has the same names.

  Access access;
  std::string_view access_runs;  // Its entries', as `AccessRuns` packs them.

  [[nodiscard]] bool has(Flag flag) const { return (flags & flag) != 0; }
  [[nodiscard]] Result<std::vector<Entry>> entries() const;
};

// The files in a folder mostly have the same access, so it is stored only where it changes.
class AccessRuns {
 public:
  // For the entry that starts at `position` among the packed ones.
  void add(std::size_t position, const Access& access);
  [[nodiscard]] const std::string& packed() const { return packed_; }

 private:
  Access last_;
  std::string packed_;
};

// A repository in the work tree: its own, a submodule or another nested one.
struct Scope {
  std::string root;
  Checkout checkout;
  GitState git;
  std::string users_excludes;
  std::string own_excludes;
  Strings
      absent;  // Tracked, but not there; sorted. From the outermost root; a sparse folder ends in a slash.

  // What applies before any .gitignore.
  [[nodiscard]] git::IgnoreRules first_rules() const;
  // core.hooksPath from the outermost root; empty unless it lies there.
  [[nodiscard]] std::string_view hooks_folder() const;
  // Whether `path`, or something below it, is tracked though absent. No ignore rule applies to that.
  [[nodiscard]] bool awaits(std::string_view path) const;
};

struct Snapshot {
  std::int64_t taken = 0;  // By file_clock, before anything was read.
  bool entered_ignored = false;
  std::deque<Scope> scopes;     // The first is the outermost.
  std::vector<Folder> folders;  // By path.
  bool partial = false;         // Only some of the folders were loaded, and of git only HEAD.

  std::deque<std::string> storage;  // What `folders` point into.
  MappedFile mapped;

  Snapshot() = default;
  Snapshot(Snapshot&&) = default;  // NOLINT(performance-noexcept-move-constructor): a deque allocates.
  Snapshot& operator=(Snapshot&&) = default;
  ~Snapshot() = default;

  [[nodiscard]] const std::string& worktree() const { return scopes.front().checkout.repository.worktree; }
  [[nodiscard]] const Folder* folder(std::string_view path) const;
  // `path` and all the folders below it.
  [[nodiscard]] std::vector<const Folder*> folders_within(std::string_view path) const;
};

// The folder that holds `path`; "" at the root.
std::string_view folder_of(std::string_view path);

const Entry* find_named(const std::vector<Entry>& entries, std::string_view name);

// Whether git would take a folder with these names for a repository's own.
bool looks_bare(const std::vector<Listed>& listing);

}  // namespace lanekeep::evidence
