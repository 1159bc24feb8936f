// What the guard puts in a lane's HOME, so that a tool finds there what it finds in the real one.
#pragma once

#include <string>
#include <vector>

namespace lanekeep::guard {

struct HomeFile {
  std::string path;     // Below HOME. A final slash makes a folder.
  std::string link;     // Where it leads, if it is a symlink.
  std::string content;  // Otherwise.
};
using HomeFiles = std::vector<HomeFile>;

// Makes each file whose place is free, and takes away the links of an earlier run that are no longer wanted.
// `home` may hold anything that a lane left, so no symlink in it is followed.
void furnish_home(const std::string& home, HomeFiles files);

}  // namespace lanekeep::guard
