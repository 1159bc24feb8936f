// What differs from before the lane.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/sys/text.hpp"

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

struct Findings {
  Strings git_reasons;          // Each way in which the git boundary was crossed.
  std::vector<Change> changes;  // Sorted by path.
  std::vector<Change> ignored;  // Changed files that the rules from before the lane ignore.
  Strings unexamined;           // Ignored folders that were not entered.
  Strings notes;                // What is not held against the lane, and why.
};

// The reasons that scripts match, in the order in which they lead a verdict.
inline constexpr std::string_view kHeadChanged = "HEAD changed";
inline constexpr std::string_view kRefChanged = "checked-out ref changed";
inline constexpr std::string_view kIndexStaged = "index has staged entries";

// Where `lane` keeps the branches that it makes.
inline constexpr std::string_view kLaneBranches = "refs/heads/lane/";

struct CompareOptions {
  bool enter_ignored = false;  // Enter wholly ignored folders too.
  bool rehash = false;         // Read every file, whatever its stat data says.
  // Linked work trees that come or go meanwhile, their branches, and other lanes' branches are not
  // this lane's doing.
  bool other_lanes = false;
};

}  // namespace lanekeep::evidence
