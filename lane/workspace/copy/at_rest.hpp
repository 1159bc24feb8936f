// What keeps a copy small between its runs, and useful once its lane is gone.
#pragma once

#include <chrono>

#include "evidence/baseline.hpp"
#include "lane/registry/lane_folder.hpp"

namespace lanekeep::workspace {

// Takes out each large file that is unchanged, and that the baseline has a copy of anyway.
Result<> park_large_files(const evidence::Baseline& baseline, const registry::CopyFolder& copy,
                          const std::vector<evidence::Change>& changes);
// Puts them back. Nothing may look at the copy before this.
Result<> unpark_files(const registry::LaneFolder& lane);

// Notes what the lane has added, so that a spare need not keep it.
Result<> note_litter(const registry::CopyFolder& copy, const evidence::Findings& findings);

// A work tree has at most one spare copy, which the next lane brings up to date in place of making its own.
// It is not trusted: see mirror.hpp. A failure of either costs only time.
void take_spare(const std::string& state_folder, const std::string& worktree,
                const registry::CopyFolder& copy);
void leave_as_spare(const std::string& state_folder, const std::string& worktree,
                    const registry::CopyFolder& copy);

// The spare of that work tree, or of each if it is empty, if it was last used before `cutoff`.
Result<> remove_spares(const std::string& state_folder, const std::string& worktree,
                       std::chrono::system_clock::time_point cutoff);

}  // namespace lanekeep::workspace
