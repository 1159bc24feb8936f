// Reading a tree that a lane has had the run of.
#pragma once

#include <sys/stat.h>

#include <functional>

#include "common/sys/unique_fd.hpp"
#include "common/tar/writer.hpp"

namespace lanekeep::guest {

// One name in the tree. It is reached through its folder's descriptor, so no symlink is followed.
struct Found {
  int folder = -1;
  std::string name;
  std::string path;  // From the root, which has "".
  int depth = 0;
  struct stat status {};

  static Result<Found> root(const std::string& folder);
};

// Visits the files, symlinks and folders in `folder`, in order. Other kinds of file are passed over.
Result<> for_each_in(const Found& folder, const std::function<Result<>(const Found&)>& visit);

// Of a file's content or a symlink's target, as a ContentDigest.
Result<std::uint64_t> digest_of(const Found& found);

// Adds a file or symlink with the name, mode and time of `entry`.
Result<> add_found(tar::Writer& writer, const Found& found, tar::Entry entry);

}  // namespace lanekeep::guest
