// Which paths may cross, in either direction.
#pragma once

#include <optional>

#include "evidence/baseline.hpp"

namespace lanekeep::transfer {

inline constexpr std::size_t kLongestPath = 3072;  // Leaves room in PATH_MAX for the folder above it.
inline constexpr std::size_t kLongestName = 255;

// Whether some file system in common use takes this one name for `.git`.
bool spells_dot_git(std::string_view name);

// Why `path` is no plain path below a folder, if it is not.
std::optional<std::string_view> shape_fault(std::string_view path);
// Why `path` cannot name a file in a work tree, if it cannot.
std::optional<std::string_view> path_fault(std::string_view path);

// What neither goes into a VM nor comes back.
class HiddenPaths {
 public:
  // The boundary's `hidden` paths and what they lead to, the repository's other work trees, and git folders
  // that are not called `.git`, as far as these lie in the baseline's work tree.
  static HiddenPaths of(const evidence::Baseline& baseline, Strings hidden);

  // Whether `path`, relative to the work tree, is hidden or lies in a hidden folder.
  [[nodiscard]] bool covers(std::string_view path) const;

 private:
  Strings paths_;
};

// "a, b, c and 4 more".
std::string some_of(const Strings& paths);

}  // namespace lanekeep::transfer
