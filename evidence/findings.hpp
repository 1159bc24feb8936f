// What differs from before the lane.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/sys/text.hpp"
#include "evidence/access.hpp"

namespace lanekeep::evidence {

enum class ChangeKind { kAdded, kModified, kDeleted, kRenamed, kModeChanged, kTypeChanged };

// "added", "modified", "deleted", "renamed", "mode", "type".
std::string_view to_text(ChangeKind kind);

// Paths are relative to the work tree's root, and may hold any bytes.
struct Change {
  std::string path;
  ChangeKind kind = ChangeKind::kModified;
  std::string old_path;        // For a rename.
  std::uint32_t old_mode = 0;  // As git has them: 0100644, 0100755, 0120000; 0 when absent.
  std::uint32_t new_mode = 0;
  std::string flag;  // Set where the host may later run this file by itself; says what would.
};

// A difference that git does not see. It plays no part in a verdict, but undo takes it back.
struct SideEffect {
  enum class Kind { kFolderMade, kFolderRemoved, kFolderAccess, kFileAccess };

  std::string path;  // The root is "".
  Kind kind = Kind::kFolderMade;
  Access access;  // As it is now, where that is what differs.

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the 0 of an ordering for a pointer.
  auto operator<=>(const SideEffect&) const = default;
};

struct Findings {
  Strings git_reasons;                   // Each way in which the git boundary was crossed.
  std::vector<Change> changes;           // Sorted by path.
  std::vector<Change> ignored;           // Changed files that the rules from before the lane ignore.
  Strings unexamined;                    // Ignored folders that were not entered.
  Strings notes;                         // What is not held against the lane, and why.
  std::vector<SideEffect> side_effects;  // Sorted.
  Strings by_products;                   // Sorted.
};

// The reasons that scripts match, in the order in which they lead a verdict.
inline constexpr std::string_view kHeadChanged = "HEAD changed";
inline constexpr std::string_view kRefChanged = "checked-out ref changed";
inline constexpr std::string_view kIndexStaged = "index has staged entries";

// Where `lane` keeps the branches that it makes.
inline constexpr std::string_view kLaneBranches = "refs/heads/lane/";
inline std::string ref_of_lane(std::string_view name) { return concat(kLaneBranches, name); }
// The same, without refs/heads/.
inline std::string branch_of_lane(std::string_view name) {
  return ref_of_lane(name).substr(std::string_view("refs/heads/").size());
}

struct CompareOptions {
  bool enter_ignored = false;  // Enter wholly ignored folders too.
  bool rehash = false;         // Read every file, whatever its stat data says.
  // Linked work trees that come or go meanwhile, their branches, and other lanes' branches are not
  // this lane's doing.
  bool other_lanes = false;
  // Set where the lane could not write the git folder: what it could write besides the work tree. A change to
  // git's files that lie out of its reach is then somebody else's, and only a note.
  std::optional<Strings> git_held_but_for;
  bool by_products = false;  // New folders that are marked as caches are listed, and are no changes.
};

}  // namespace lanekeep::evidence
