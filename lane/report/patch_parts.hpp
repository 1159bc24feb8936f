// A patch, cut into its files.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace lanekeep::report {

// For each path that a file ends up at, or was deleted from: the lines after its `diff --git` line.
std::map<std::string, std::string> split_patch(std::string_view patch);

}  // namespace lanekeep::report
