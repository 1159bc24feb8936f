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
};

}  // namespace lanekeep::evidence
