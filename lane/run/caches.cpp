#include "lane/run/caches.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstdio>

#include "common/host/digest.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "lane/workspace/transfer/tree.hpp"

namespace lanekeep::run {

// A cache that cannot be moved costs only time, so nothing here fails.
BorrowedCaches::BorrowedCaches(const std::string& state_folder, const Task& task, std::string home)
    : home_(std::move(home)), caches_(task.caches) {
  if (caches_.empty()) return;
  const auto repository = git::repository_at(task.origin).value_or(task.repository).common_folder;
  shelves_ = concat(state_folder, "/caches/", sha256_of(repository).substr(0, 16));
  const auto tree = make_folders(shelves_) && make_folders(home_) ? transfer::Tree::open(home_) : fail("");
  for (const auto& cache : tree ? caches_ : Strings{}) {
    if (const auto place = tree->make_place(cache)) {
      ::renameat(AT_FDCWD, shelf_of(cache).c_str(), place->folder.get(), place->name.c_str());
    }
  }
}

BorrowedCaches::~BorrowedCaches() {
  if (caches_.empty()) return;
  const auto tree = transfer::Tree::open(home_);
  for (const auto& cache : tree ? caches_ : Strings{}) {
    const auto status = tree->examine(cache).value_or(std::nullopt);
    const auto place = tree->place_of(cache);
    if (!place || !status || !S_ISDIR(status->st_mode)) continue;
    ::renameat(place->folder.get(), place->name.c_str(), AT_FDCWD, shelf_of(cache).c_str());
  }
}

std::string BorrowedCaches::shelf_of(const std::string& cache) const {
  auto name = cache;
  std::ranges::replace(name, '/', '+');
  return path_join(shelves_, name);
}

}  // namespace lanekeep::run
