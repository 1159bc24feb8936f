// All that makes up one repository's side of the git boundary, at one moment.
//
// evidence/git/ reads a repository's refs, index and settings, to tell whether a lane changed them. A lane
// may have written any of them, so nothing that they name is run.
#pragma once

#include "evidence/git/index.hpp"
#include "evidence/git/refs.hpp"

namespace lanekeep::evidence {

// Another work tree of the same repository.
struct Sibling {
  std::string ref;
  ReflogMark head_log;
  std::string last_fetch;  // Differs after each fetch.
};

// Digests that a refresh of the stat data leaves alone.
struct IndexState {
  Stamp stamp;  // Empty unless an equal stamp proves an equal index.
  std::string entries;
  std::string flags;
  std::string cached_trees;

  static IndexState of(const Index& index, std::int64_t read_after);
};

// The WHAT under which `files` lists those that have a second name, which could lie anywhere.
inline constexpr std::string_view kHardLinked = "hard-linked";

struct GitState {
  Head head;
  Table refs;
  std::map<std::string, ReflogMark> logs;
  Table files;           // "WHAT\tNAME" to a digest. Absent files are left out.
  Strings object_files;  // The packs, and HEAD's commit where it is loose; sorted.
  IndexState index;
  std::string last_fetch;
  std::map<std::string, Sibling> siblings;  // By git folder.
};

// All but the index.
Result<GitState> read_git_state(const Checkout& checkout);

// Whether `.git` is there, and is another folder or pointer than it was.
bool dot_git_is_replaced(const Checkout& checkout, const GitState& before);

// The same repository as a sibling sees it.
Checkout seen_from(const Checkout& checkout, const std::string& git_folder);

// "a merge", "a rebase", ...: what is under way.
Strings operations_in(const GitState& state);

}  // namespace lanekeep::evidence
