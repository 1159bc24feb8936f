// Where a repository keeps its refs, and which branch HEAD names, found without running git.
#pragma once

#include <string>

namespace lanekeep::git {

// From extensions.refStorage, which is FORMAT or FORMAT://FOLDER.
struct RefStore {
  std::string format;
  std::string shared;  // Stands for the common folder,
  std::string own;     // and this for the git folder of one work tree.
};
RefStore ref_store_of(const std::string& git_folder);

// Without `refs/heads/`. Empty when HEAD is detached or cannot be read.
std::string branch_of(const std::string& git_folder);

// A linked work tree's git folder names it; any other is its own.
std::string common_folder_for(const std::string& git_folder);

}  // namespace lanekeep::git
