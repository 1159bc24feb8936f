// What a lane left, as it was when the lane was judged: so that undo can tell it from what was done since.
#pragma once

#include <map>

#include "evidence/baseline.hpp"
#include "lane/registry/lane_folder.hpp"
#include "lane/workspace/transfer/tree.hpp"

namespace lanekeep::transfer {

struct EndPath {
  std::string path;
  std::string other_end;       // Of a rename.
  std::uint32_t old_mode = 0;  // In the baseline, as git has it; 0 is nothing.
  std::string mark;            // Tells what the lane left there from anything else.
  Access access;               // Known only where the lane worked on the host.
  bool ignored = false;        // By git, so that it is in no patch and no verdict.
};

struct EndState {
  std::vector<EndPath> paths;
  std::vector<evidence::SideEffect> side_effects;  // Sorted.
  Strings ignored;     // The ignored paths that are new, or of which the baseline has no copy.
  Strings unexamined;  // Ignored folders, in which anything may have changed.

  // The work tree itself. A file that is huge or unreadable is known by its stat data.
  static Result<EndState> in_worktree(const evidence::Findings& findings, const evidence::Baseline& baseline);
  // A VM's result. Each file is known by its content, so that an applied copy matches.
  static Result<EndState> in_result(const evidence::Findings& findings, const std::string& root);

  [[nodiscard]] Result<> save(const registry::LaneFolder& folder) const;
  static Result<EndState> load(const registry::LaneFolder& folder);
  static void discard(const registry::LaneFolder& folder);

  // The paths and side effects at which `owned` has no say.
  [[nodiscard]] EndState unowned(const Strings& owned) const;
  void remove(const EndState& part);
};

// A rename is owned only whole, so that no file is lost between its ends. `other_end` may be empty.
bool owns_both(const Strings& owned, const std::string& path, const std::string& other_end);

// "WARNING: ..." lines on the ignored files that were there before the lane, and that it changed.
Strings warnings_on_ignored(const evidence::Findings& findings, const evidence::Baseline& baseline);

inline constexpr std::string_view kNoFileMark = "nothing";
inline constexpr std::string_view kFolderMark = "folder";  // Only in the place of an ignored file.

// Marks files by their content until it has read its fill, and then by their size and time.
class Marker {
 public:
  // Hashing is part of every run, and a sparse file costs a lane nothing to make.
  static constexpr std::uint64_t kMostBytesHashed = std::uint64_t{256} << 20;

  explicit Marker(std::uint64_t bytes = kMostBytesHashed) : bytes_left_(bytes) {}
  Result<std::string> mark(const Tree& tree, const std::string& path);

 private:
  std::uint64_t bytes_left_;
};

bool is_by_content(std::string_view mark);

// Tells, with no reading, whether some paths have changed between a look at them and their move.
class QuickMarks {
 public:
  Result<> add(const Tree& tree, const std::string& path);
  [[nodiscard]] Result<> check(const Tree& tree) const;

 private:
  std::map<std::string, std::string> marks_;
};

// Whether `tree` still holds what the lane left at that path.
Result<bool> has_mark(const Tree& tree, const EndPath& left);

}  // namespace lanekeep::transfer
