// A folder's entries with their types, which saves a stat for each.
#pragma once

#include <dirent.h>

#include "common/sys/result.hpp"

namespace lanekeep::guard {

struct Listed {
  std::string name;
  unsigned char type;  // DT_DIR, DT_LNK, ...; never DT_UNKNOWN.
};

// For whatever protects, hides or counts the entries.
Result<std::vector<Listed>> list_or_fail(const std::string& folder);

// Empty where the folder cannot be read. Only for callers to whom a missed entry is one less thing shown.
std::vector<Listed> list_with_types(const std::string& folder);

}  // namespace lanekeep::guard
