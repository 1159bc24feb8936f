// What `unpack` put in the work tree, kept where the lane cannot reach it.
#pragma once

#include <sys/stat.h>

#include <map>
#include <set>

#include "common/git/ignore.hpp"
#include "common/sys/result.hpp"

namespace lanekeep::guest {

// Of content given in tar::Reader's pieces. Not cryptographic: a lane that forges a match only loses its
// own edit.
struct ContentDigest {
  std::uint64_t value = 0;
  void add(std::string_view piece);
};

struct Unpacked {
  std::uint64_t mode = 0;  // As git has it; 0 for a tracked file that was absent.
  std::uint64_t size = 0;
  std::uint64_t inode = 0;
  std::uint64_t changed = 0;  // ctime, in nanoseconds. No ordinary user can set it.
  std::uint64_t digest = 0;

  static Unpacked from(const struct stat& status);
};

// One repository's ignore rules. They stop at the next repository below it.
struct Scope {
  std::string root;
  git::LetterCase letter_case = git::LetterCase::kMatters;
  std::vector<git::IgnoreFile> files;
};

struct Inventory {
  std::map<std::string, Unpacked, std::less<>> files;
  std::vector<Scope> scopes;
  std::set<std::string> earlier;  // The paths that the lane changed in its earlier runs.

  [[nodiscard]] Result<> save(const std::string& state) const;
  static Result<Inventory> load(const std::string& state);
};

}  // namespace lanekeep::guest
