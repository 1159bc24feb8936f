// The files that a lane's HOME starts with.
#pragma once

#include <map>
#include <string>

#include "common/sys/result.hpp"

namespace lanekeep::guest {

enum class Existing { kKeep, kReplace };

// Writes each file under `home`; a path that ends in `/` is a folder.
// An earlier run could write `home`, so no symlink in it is followed.
Result<> write_home_files(const std::string& home, const std::map<std::string, std::string>& files,
                          Existing existing = Existing::kKeep);

}  // namespace lanekeep::guest
