#include "lane/run/provisions.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstdio>

#include "common/host/digest.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/sys/spawn.hpp"
#include "lane/workspace/transfer/tree.hpp"

namespace lanekeep::run {
namespace {

// The folder that holds `path` in `tree`, made if need be, without following a symlink.
Result<transfer::Place> make_place(const transfer::Tree& tree, const std::string& path) {
  for (const auto& folder : transfer::folders_above(path)) {
    const auto place = TRY(tree.place_of(folder));
    ::mkdirat(place.folder.get(), place.name.c_str(), 0777);
  }
  return tree.place_of(path);
}

}  // namespace

Result<Strings> paths_to_carry(const Task& task, const evidence::Baseline& baseline) {
  const auto origin = TRY(transfer::Tree::open(task.origin));
  Strings paths;
  for (const auto& path : task.policy.carry) {
    const auto status = TRY(origin.examine(path));
    if (!status) continue;
    // A rule such as `node_modules/` matches only a folder, which a new work tree does not have yet.
    if (!baseline.ignores(path) && !(S_ISDIR(status->st_mode) && baseline.ignores(path + "/.carried"))) {
      return fail("carry names ", path,
                  ", which git does not ignore; add it to .gitignore, or take it out of carry");
    }
    paths.push_back(path);
  }
  return paths;
}

Result<> carry_over(const Task& task, const Strings& paths) {
  const auto tree = TRY(transfer::Tree::open(task.repository.worktree));
  for (const auto& path : paths) {
    TRY(make_place(tree, path));
    if (TRY(tree.examine(path))) continue;
    const auto copied = output_of({.argv = {"/bin/cp", "-RPT", "--preserve=mode,timestamps", "--reflink=auto",
                                            "--", path_join(task.origin, path), tree.full(path)}});
    if (!copied) return fail("cannot carry ", path, ": ", copied.error().message);
  }
  return {};
}

// A cache that cannot be moved costs only time, so nothing here fails.
BorrowedCaches::BorrowedCaches(const std::string& state_folder, const Task& task, std::string home)
    : home_(std::move(home)), caches_(task.caches) {
  if (caches_.empty()) return;
  const auto repository = git::repository_at(task.origin).value_or(task.repository).common_folder;
  shelves_ = concat(state_folder, "/caches/", sha256_of(repository).substr(0, 16));
  const auto tree = make_folders(shelves_) && make_folders(home_) ? transfer::Tree::open(home_) : fail("");
  for (const auto& cache : tree ? caches_ : Strings{}) {
    if (const auto place = make_place(*tree, cache)) {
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
