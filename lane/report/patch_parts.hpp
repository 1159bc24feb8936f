// What a report shows of a patch, file by file. The patch is read once and never held, so its size costs time
// but no memory.
#pragma once

#include <map>

#include "envscrub/redactor.hpp"

namespace lanekeep::report {

inline constexpr std::size_t kLongestDiffLine = 2000;
inline constexpr std::size_t kMostDiffLines = 200'000;
inline constexpr std::size_t kMostDiffBytes = std::size_t{4} << 20;

struct PatchPart {
  std::size_t added = 0;
  std::size_t removed = 0;
  std::string diff;     // Redacted and printable lines, without the headers that say nothing new.
  bool is_cut = false;  // The report had no room for all of it.
};

// By the path that each file ends up at, or was deleted from.
using PatchParts = std::map<std::string, PatchPart>;
Result<PatchParts> read_patch(const std::string& path, envscrub::Redactor& redactor);

}  // namespace lanekeep::report
