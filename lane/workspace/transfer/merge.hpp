// Brings a lane's result together with what the operator has done since its baseline, three ways, as git
// would. It only looks at the work tree. No merge driver runs, since one may be the lane's code.
#pragma once

#include "lane/workspace/transfer/landed.hpp"

namespace lanekeep::transfer {

inline constexpr std::uint64_t kLargestMerged = std::uint64_t{64} << 20;

struct MergeTerms {
  Strings only;          // Normalised globs. None means every path.
  bool markers = false;  // Lines that conflict are kept, between conflict markers.
};

// A file or symlink at some path, or nothing there.
struct Version {
  std::uint32_t mode = 0;  // As git has it.
  std::string root;        // The folder that holds it under that path.
};

// An empty `root` holds nothing.
Result<Version> version_in(const std::string& root, const std::string& path);
Result<bool> is_same(const std::string& path, const Version& one, const Version& other);

struct MergedPath {
  enum class Outcome {
    kThere,     // The work tree has the lane's version already.
    kTaken,     // The operator has not touched it, so the lane's version goes in.
    kBlended,   // Both have changed it.
    kMarked,    // The same, with conflict markers.
    kConflict,  // Nothing can be written.
  };

  std::string path;
  std::string other_end;  // Of a rename.
  Outcome outcome = Outcome::kConflict;
  Version ours;
  Version theirs;
  Version merged;
  bool can_be_marked = false;  // Its conflict is one of lines.

  [[nodiscard]] bool is_written() const {
    return outcome != Outcome::kThere && outcome != Outcome::kConflict;
  }
};

struct Merge {
  std::vector<MergedPath> paths;  // Sorted. Those that have landed as they are now are not among them.
  Strings passed_over;            // By `only`.
  QuickMarks seen;                // Of each path in the work tree, before it was read.

  [[nodiscard]] Strings with(MergedPath::Outcome outcome) const;
};

// `changes` are those of `overlay`. What is made lies in `scratch`, an empty folder.
Result<Merge> merge(const evidence::Baseline& baseline, const evidence::Overlay& overlay,
                    const std::vector<evidence::Change>& changes, const LandedPaths& landed,
                    const MergeTerms& terms, const std::string& scratch);

// Makes `path` in `to` what it was in the baseline. Nothing may be in the way.
Result<Version> write_original(const evidence::Baseline& baseline, const std::string& path, const Tree& to);

// Writes the merge to the work tree and notes it in `landed_folder`: both or neither, even if killed halfway.
// `journal` is a private folder that `recover` is later given.
Result<> apply(const std::string& worktree, const Merge& merge, const std::string& landed_folder,
               const std::string& journal);

}  // namespace lanekeep::transfer
