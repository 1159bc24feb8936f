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

// "a, b, c and 4 more".
std::string some_of(const Strings& paths);

}  // namespace lanekeep::transfer
