#pragma once

#include <map>
#include <string>

#include "common/sys/result.hpp"

namespace lanekeep::guest {

// Writes each file under `home`, unless something is already there; a path that ends in `/` is a folder.
// An earlier run could write `home`, so no symlink in it is followed.
Result<> write_home_files(const std::string& home, const std::map<std::string, std::string>& files);

}  // namespace lanekeep::guest
