// Putting back what a lane changed, and nothing that anyone has done since.
#pragma once

#include "common/sys/result.hpp"
#include "evidence/baseline.hpp"

namespace lanekeep::transfer {

struct LeftPath {
  std::string path;
  std::string other_end;       // Of a rename.
  std::uint32_t old_mode = 0;  // In the baseline, as git has it; 0 is nothing.
  std::string mark;            // Tells what the lane left there from anything else.
};

// What a lane left, as it was when the lane was judged.
struct Left {
  std::vector<LeftPath> paths;
  Strings ignored;     // Changed, but no baseline has their old content.
  Strings unexamined;  // Ignored folders, in which anything may have changed.

  // The work tree itself. A file that is huge or unreadable is known by its stat data.
  static Result<Left> in_worktree(const evidence::Findings& findings, const std::string& worktree);
  // A VM's result. Each file is known by its content, so that an applied copy matches.
  static Result<Left> in_result(const evidence::Findings& findings, const std::string& root);

  [[nodiscard]] Result<> save(const std::string& lane_folder) const;
  static Result<Left> load(const std::string& lane_folder);
  static void discard(const std::string& lane_folder);
};

// Those at which `owned` has no say. A rename is taken whole, so that no file is lost between its ends.
std::vector<LeftPath> unowned_among(const std::vector<LeftPath>& paths, const Strings& owned);

// Makes `paths` as in the baseline, all or none. If some hold neither the baseline's version nor the lane's,
// it fails, and they are added to `conflicts`.
Result<> undo(const evidence::Baseline& baseline, const std::vector<LeftPath>& paths,
              const std::string& journal, Strings& conflicts);

}  // namespace lanekeep::transfer
