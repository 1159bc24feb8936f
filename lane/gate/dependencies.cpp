#include "lane/gate/dependencies.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "common/git/wildcard.hpp"
#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "lane/workspace/transfer/path_rules.hpp"
#include "lane/workspace/workspace.hpp"

namespace lanekeep::gate {
namespace {

// Where package managers install. A Python environment can have any name, and is known by a file in it.
constexpr std::string_view kDependencyFolders =
    "node_modules bower_components .yarn vendor deps Pods __pypackages__";

Result<bool> holds_dependencies(const transfer::Tree& tree, const std::string& folder) {
  return git::fits_any(kDependencyFolders, name_of(folder)) ||
         TRY(tree.examine(folder + "/pyvenv.cfg")).has_value();
}

// Nobody can set a ctime, and removing a file changes its folder's.
Result<bool> has_changed_since(const transfer::Tree& tree, const std::string& path, const timespec& time) {
  const auto is_newer = [&](const struct stat& status) {
    return std::pair(status.st_ctim.tv_sec, status.st_ctim.tv_nsec) > std::pair(time.tv_sec, time.tv_nsec);
  };
  const auto top = TRY(tree.examine(path));
  if (!top || is_newer(*top) || !S_ISDIR(top->st_mode)) return top && is_newer(*top);
  bool changed = false;
  TRY(tree.visit_below(path, [&](const std::string& /*below*/, const struct stat& status) -> Result<bool> {
    changed = changed || is_newer(status);
    return !changed;
  }));
  return changed;
}

Result<Strings> dependency_folders(const transfer::Tree& origin, const transfer::Tree& candidate,
                                   const evidence::Baseline& baseline) {
  Strings folders;
  TRY(origin.visit_below("", [&](const std::string& path, const struct stat& status) -> Result<bool> {
    if (!S_ISDIR(status.st_mode) || name_of(path) == ".git") return false;
    if (const auto theirs = TRY(candidate.examine(path))) return S_ISDIR(theirs->st_mode);
    // By the rules from before the lane, so a by-product of its own is not among them.
    if (baseline.ignores(path + "/any") && holds_dependencies(origin, path).value_or(false))
      folders.push_back(path);
    return false;
  }));
  return folders;
}

}  // namespace

Result<Dependencies> dependencies_for(const registry::Lane& lane, const run::Task& task,
                                      const std::string& candidate) {
  const auto origin = TRY(transfer::Tree::open(task.origin));
  const auto baseline = TRY(evidence::Baseline::load(lane.files().baseline()));
  Dependencies found{task.policy.carry};
  for (auto& folder : TRY(dependency_folders(origin, TRY(transfer::Tree::open(candidate)), baseline))) {
    const auto overlaps = [&](const std::string& path) {
      return is_within(folder, path) || is_within(path, folder);
    };
    if (std::ranges::none_of(task.policy.carry, overlaps)) found.paths.push_back(std::move(folder));
  }
  if (!workspace::traits_of(lane.place).is_checkout || lane.owned.empty()) return found;

  // The lease is made as the lane is admitted, and is never written.
  struct stat lease {};
  if (::stat(lane.files().lease().c_str(), &lease) != 0)
    return fail_errno("cannot tell when ", lane.name, " began");
  Strings changed;
  for (const auto& path : found.paths) {
    if (has_changed_since(origin, path, lease.st_mtim).value_or(true)) changed.push_back(path);
  }
  if (!task.policy.setup.empty()) {
    std::erase_if(found.paths,
                  [&](const std::string& path) { return std::ranges::count(changed, path) > 0; });
  } else if (!changed.empty()) {
    found.warning = concat("WARNING: they ran with ", transfer::some_of(changed),
                           ", which changed after the lane began and may hold its code; to have that made "
                           "afresh, give the policy a setup");
  }
  return found;
}

}  // namespace lanekeep::gate
