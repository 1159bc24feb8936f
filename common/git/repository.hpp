// Finds a repository's folders from the files alone, without running git.
//
// common/git/ finds repositories, reads their settings and starts git on the host. It trusts the installed
// git, and no program that a repository's settings name.
#pragma once

#include <string>

#include "common/sys/result.hpp"

namespace lanekeep::git {

// Absolute paths, free of symlinks.
struct Repository {
  std::string worktree;
  std::string git_folder;     // This work tree's HEAD and index.
  std::string common_folder;  // Objects, refs and config. Differs from git_folder for a linked work tree.
};

// The repository whose work tree has its root at `worktree`.
Result<Repository> repository_at(const std::string& worktree);

// The nearest work tree at or above `folder`. Fails with ENOENT when there is none.
Result<Repository> find_repository(const std::string& folder);

}  // namespace lanekeep::git
