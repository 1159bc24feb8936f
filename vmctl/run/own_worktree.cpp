#include "vmctl/run/own_worktree.hpp"

#include "common/git/real_git.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/sys/spawn.hpp"

namespace lanekeep::run {
namespace {

// With the operator's settings, so that LFS and line endings are as in any checkout of theirs, but with no
// hook: a lane may have written one.
Result<std::string> operators_git(const std::string& folder, const Strings& arguments) {
  auto environment = current_environment();
  for (const auto* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"})
    environment.erase(name);
  Strings argv{TRY(git::find_real_git(environment)).path,
               "-c",
               "core.hooksPath=/dev/null",
               "-c",
               "core.fsmonitor=false",
               "-c",
               "safe.bareRepository=all"};
  argv.insert(argv.end(), arguments.begin(), arguments.end());
  return output_of({.argv = std::move(argv), .environment = std::move(environment), .folder = folder});
}

}  // namespace

std::string branch_of(const registry::Lane& lane) { return "lane/" + lane.name; }

Result<> move_to_own_worktree(const registry::Lane& lane, Task& task) {
  const auto from = task.repository.worktree;
  if (!operators_git(from, {"rev-parse", "--quiet", "--verify", "HEAD"})) {
    return fail("--worktree starts from HEAD, and there is no commit yet; make one, or leave --worktree out");
  }
  if (operators_git(from, {"rev-parse", "--quiet", "--verify", "refs/heads/" + branch_of(lane)})) {
    return tl::unexpected(
        Error{concat("there is already a branch ", branch_of(lane), "; choose another --name"), EEXIST});
  }
  const auto added = operators_git(
      from, {"worktree", "add", "--quiet", "--no-track", "-b", branch_of(lane), lane.worktree, "HEAD"});
  if (!added) return fail("cannot make the lane's work tree: ", added.error().message);
  task.repository = TRY(git::repository_at(lane.worktree));

  policy::move_paths(task.policy.boundary, from, lane.worktree);
  if (task.as_asked) policy::move_paths(task.as_asked->boundary, from, lane.worktree);
  const auto folder =
      is_within(task.folder, from) ? lane.worktree + task.folder.substr(from.size()) : task.folder;
  task.folder = is_folder(folder) ? folder : lane.worktree;
  return {};
}

Result<Strings> uncommitted_in(const registry::Lane& lane) {
  auto paths = split(
      TRY(operators_git(lane.worktree, {"--no-optional-locks", "status", "--porcelain", "-z", "--no-renames",
                                        "--untracked-files=all", "--ignore-submodules=dirty"})),
      '\0');
  for (auto& path : paths) path.erase(0, 3);
  return paths;
}

Result<Strings> tracked_in(const registry::Lane& lane) {
  return split(TRY(operators_git(lane.worktree, {"ls-files", "-z"})), '\0');
}

Result<bool> remove_own_worktree(const registry::Lane& lane) {
  TRY(remove_tree(lane.worktree));
  if (!is_folder(lane.repository)) return false;
  // With the folder gone, git has only its own note of it to remove, and looks at nothing of the lane's.
  (void)operators_git(lane.repository, {"worktree", "remove", "--force", "--force", lane.worktree});
  const auto ref = "refs/heads/" + branch_of(lane);
  const auto only_here =
      operators_git(lane.repository, {"rev-list", "-1", ref, "--not", "--exclude=" + ref, "--all"});
  if (!only_here) return false;
  return !only_here->empty() || !operators_git(lane.repository, {"branch", "--quiet", "-D", branch_of(lane)});
}

}  // namespace lanekeep::run
