// What a lane is given so that it need not start from nothing: ignored files, and package caches.
#pragma once

#include "evidence/baseline.hpp"
#include "lane/run/task.hpp"

namespace lanekeep::run {

// The policy's `carry` paths that the operator's work tree has, relative to it. Each must be ignored, since
// all else gets to a lane by itself, and is judged.
Result<Strings> paths_to_carry(const Task& task, const evidence::Baseline& baseline);

// Copies them into the task's own work tree, by reflink where the file system can.
Result<> carry_over(const Task& task, const Strings& paths);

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
