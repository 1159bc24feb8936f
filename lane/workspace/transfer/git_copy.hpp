// A git folder for the guest: self-contained, readable by git 2.39, and built up from nothing, so that only
// what is named here crosses.
#pragma once

#include "common/git/repository.hpp"
#include "lane/workspace/transfer/hidden_paths.hpp"
#include "lane/workspace/transfer/path_rules.hpp"

namespace lanekeep::transfer {

struct GitCopyRequest {
  git::Repository repository;
  std::string prefix;  // Of its paths in the outermost work tree: "" or "vendor/lib/".
  HiddenPaths hidden;
  std::string excludes;  // The text of the copy's info/exclude.
  // Clean filters (LFS) do not cross, so only stat data can show that a filtered file is unchanged.
  bool has_filters = false;
  Strings more_tips;         // Commits to copy even if no ref reaches them.
  std::string more_objects;  // A folder of objects to look in as well.
  bool is_private = false;   // The lane will commit in it, so it gets the repository's hooks.
  // For a copy on this machine: where the lane will find the objects. None is copied then, and the copy's
  // `files` and `submodules` are not listed.
  std::string borrows_from;
};

struct GitCopy {
  std::string folder;
  // The index's paths that are not hidden, with the prefix.
  Strings files;
  Strings submodules;
};

// The ignore rules of the repository at `prefix` that lie outside the work tree: those of core.excludesFile
// and of info/exclude.
std::string excludes_of(const evidence::Baseline& baseline, const std::string& prefix);

// Makes it under `scratch`, a new folder. Runs no program that the repository names, and fetches nothing.
Result<GitCopy> copy_git_folder(const GitCopyRequest& request, const std::string& scratch);

}  // namespace lanekeep::transfer
