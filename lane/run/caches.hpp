// Package caches that outlast a lane, so that the next need not start from nothing.
#pragma once

#include "lane/run/task.hpp"

namespace lanekeep::run {

// The repository's caches, moved into a lane's HOME for this object's life. A lane that finds one taken
// starts without it, so two never share one.
class BorrowedCaches {
 public:
  BorrowedCaches(const std::string& state_folder, const Task& task, std::string home);
  BorrowedCaches(const BorrowedCaches&) = delete;
  BorrowedCaches& operator=(const BorrowedCaches&) = delete;
  ~BorrowedCaches();

 private:
  [[nodiscard]] std::string shelf_of(const std::string& cache) const;

  std::string shelves_;
  std::string home_;
  Strings caches_;
};

}  // namespace lanekeep::run
