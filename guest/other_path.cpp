#include "guest/other_path.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "common/sys/debug.hpp"
#include "common/sys/path.hpp"
#include "guard/kernel/layers.hpp"
#include "guard/kernel/mount_calls.hpp"

namespace lanekeep::guest {
namespace {

Result<> bind_over(const std::string& source, const std::string& target) {
  debug::log("mount", target, " shows ", source);
  return guard::attach_tree(TRY(guard::clone_tree(AT_FDCWD, source, guard::Access::kAsItIs)).get(), AT_FDCWD,
                            target);
}

// An earlier run may have moved the folder, or left a symlink on the way to it. Nothing is mounted there
// then.
UniqueFd mount_point(const std::string& path) {
  auto place = guard::open_exactly(AT_FDCWD, path);
  struct stat status {};
  if (place && ::fstat(place->get(), &status) == 0 && S_ISDIR(status.st_mode)) return std::move(*place);
  debug::log("mount", path, " is no longer a folder");
  return {};
}

}  // namespace

void show_worktree_elsewhere(wire::Plan& plan) {
  const auto bound =
      guard::enter_own_mount_namespace().and_then([&] { return bind_over(plan.worktree, plan.shown_at); });
  if (bound) {
    move_worktree(plan, std::string(plan.shown_at));
  } else {
    debug::log("mount", bound.error().message);
  }
}

Result<> cover_worktree_with_copy(const wire::Plan& plan) {
  if (const auto entered = guard::enter_own_mount_namespace(); !entered) {
    return fail(entered.error().message,
                ", which --copy needs; `lane doctor` says how to allow one, or use --worktree");
  }
  const auto& copy = plan.copy;
  for (const auto& [root, folder] : copy.git_folders) {
    const auto target = path_join(copy.tree, path_join(root, ".git"));
    if (root.empty() || mount_point(target)) TRY(bind_over(folder, target));
  }
  for (const auto& [path, layer] : copy.layers) {
    debug::log("mount", path, " is an overlay, whose writes go to ", layer);
    if (const auto target = mount_point(path_join(copy.tree, path)))
      TRY(guard::mount_layer(path_join(plan.worktree, path), layer, target.get()));
  }
  return bind_over(copy.tree, plan.worktree);
}

}  // namespace lanekeep::guest
