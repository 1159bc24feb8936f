// A workspace whose state and repositories are on a disk that can be filled.
#pragma once

#include "tests/support/workspace.hpp"

namespace lanekeep::test {

// It moves this process, for good, to mounts and a network of its own.
class SmallDiskSpace : public Workspace {
 public:
  SmallDiskSpace(User user, std::size_t mebibytes);
  ~SmallDiskSpace();

  [[nodiscard]] std::string disk() const { return root() + "/disk"; }
  [[nodiscard]] std::string state() const { return disk() + "/state"; }

  // Makes disk()/NAME a repository like repo().
  void clone(const std::string& name) const;
  void fill(std::size_t spare_pages = 0) const;
  void make_room() const;

  // Every temporary file, lock and mount that is there although nothing runs.
  [[nodiscard]] Strings litter() const;

 private:
  Strings covered_;  // The folders for temporary files, each of which started empty.
  std::string mounts_;
};

}  // namespace lanekeep::test
