#pragma once

#include <dirent.h>

#include <string>
#include <vector>

namespace lanekeep::guard {

struct Listed {
  std::string name;
  unsigned char type;  // DT_DIR, DT_LNK, ...; never DT_UNKNOWN.
};

// A folder's entries with their types, which saves a stat for each. Empty where it cannot be read.
std::vector<Listed> list_with_types(const std::string& folder);

}  // namespace lanekeep::guard
