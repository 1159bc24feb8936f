// One repository in the work tree, and what its config says about how to read it.
#pragma once

#include "common/git/repository.hpp"
#include "evidence/git/hash.hpp"

namespace lanekeep::evidence {

// Read before the lane and stored, so that nothing that the lane puts in a config file steers the check.
struct Checkout {
  git::Repository repository;
  std::string top;  // The outermost work tree, all of which the lane could write to.
  HashKind hash = HashKind::kSha1;
  bool reftable = false;  // Or refs outside the git folder, in any format: git is asked for both.
  bool ignore_case = false;
  bool file_modes = true;
  bool symlinks = true;
  bool sparse = false;
  bool auto_crlf = false;
  bool lfs = false;  // Its filter is set up.
  std::string excludes_file;
  std::string attributes_file;
  std::string hooks_folder;  // core.hooksPath, resolved; empty if it is not set.
  std::string lfs_folder;
  Strings included_files;  // What the repository's own config includes, whether or not it exists.

  // Fails on a format that is unknown here.
  static Result<Checkout> read(const git::Repository& repository, const std::string& top);

  [[nodiscard]] std::string own(std::string_view name) const {
    return concat(repository.git_folder, '/', name);
  }
  [[nodiscard]] std::string shared(std::string_view name) const {
    return concat(repository.common_folder, '/', name);
  }
};

// At any depth and under any condition, whether or not they exist.
Strings files_included_by(const std::string& config);

}  // namespace lanekeep::evidence
