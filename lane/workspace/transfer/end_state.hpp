// What a lane left, as it was when the lane was judged: so that undo can tell it from what was done since.
#pragma once

#include "evidence/findings.hpp"
#include "lane/workspace/transfer/tree.hpp"

namespace lanekeep::transfer {

struct EndPath {
  std::string path;
  std::string other_end;       // Of a rename.
  std::uint32_t old_mode = 0;  // In the baseline, as git has it; 0 is nothing.
  std::string mark;            // Tells what the lane left there from anything else.
  Access access;               // Known only where the lane worked on the host.
};

struct EndState {
  std::vector<EndPath> paths;
  std::vector<evidence::SideEffect> side_effects;  // Sorted.
  Strings ignored;                                 // Changed, but no baseline has their old content.
  Strings unexamined;                              // Ignored folders, in which anything may have changed.

  // The work tree itself. A file that is huge or unreadable is known by its stat data.
  static Result<EndState> in_worktree(const evidence::Findings& findings, const std::string& worktree);
  // A VM's result. Each file is known by its content, so that an applied copy matches.
  static Result<EndState> in_result(const evidence::Findings& findings, const std::string& root);

  [[nodiscard]] Result<> save(const std::string& lane_folder) const;
  static Result<EndState> load(const std::string& lane_folder);
  static void discard(const std::string& lane_folder);

  // The paths and side effects at which `owned` has no say.
  [[nodiscard]] EndState unowned(const Strings& owned) const;
  void remove(const EndState& part);
};

// A rename is owned only whole, so that no file is lost between its ends. `other_end` may be empty.
bool owns_both(const Strings& owned, const std::string& path, const std::string& other_end);

// Whether `tree` still holds what the lane left at that path.
Result<bool> has_mark(const Tree& tree, const EndPath& left);

}  // namespace lanekeep::transfer
