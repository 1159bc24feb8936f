#include "lane/run/own_worktree.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include "common/git/host_git.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/sys/spawn.hpp"

namespace lanekeep::run {
namespace {

// Lanes may have written both the operator's work tree and this lane's own.
Result<std::string> git_in(const std::string& folder, const registry::Lane& lane, const Strings& arguments) {
  Strings writable{folder, lane.worktree};
  if (name_of(lane.repository) == ".git") writable.push_back(parent_of(lane.repository));
  auto program = TRY(git::operators_git(writable));
  program.argv.insert(program.argv.end(), {"-c", "safe.bareRepository=all"});
  program.argv.insert(program.argv.end(), arguments.begin(), arguments.end());
  program.folder = folder;
  return output_of(program);
}

}  // namespace

Result<> move_to_own_worktree(const registry::Lane& lane, Task& task) {
  const auto from = task.repository.worktree;
  const auto branch = evidence::branch_of_lane(lane.name);
  if (!git_in(from, lane, {"rev-parse", "--quiet", "--verify", "HEAD"})) {
    return fail("--worktree starts from HEAD, and there is no commit yet; make one, or leave --worktree out");
  }
  if (git_in(from, lane, {"rev-parse", "--quiet", "--verify", evidence::ref_of_lane(lane.name)})) {
    return tl::unexpected(
        Error{concat("there is already a branch ", branch, "; choose another --name"), EEXIST});
  }
  const auto added =
      git_in(from, lane, {"worktree", "add", "--quiet", "--no-track", "-b", branch, lane.worktree, "HEAD"});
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
  auto paths = split(TRY(git_in(lane.worktree, lane,
                                {"--no-optional-locks", "status", "--porcelain", "-z", "--no-renames",
                                 "--untracked-files=all", "--ignore-submodules=dirty"})),
                     '\0');
  for (auto& path : paths) path.erase(0, 3);
  return paths;
}

Result<Strings> tracked_in(const registry::Lane& lane) {
  return split(TRY(git_in(lane.worktree, lane, {"ls-files", "-z"})), '\0');
}

Result<bool> remove_own_worktree(const registry::Lane& lane) {
  TRY(remove_tree(lane.worktree));
  if (!is_folder(lane.repository)) return false;
  // Git gives up when a work tree vanishes while it lists them, so removals take turns.
  const auto turn = open_file(parent_of(parent_of(lane.worktree)), O_RDONLY);
  if (turn) ::flock(turn->get(), LOCK_EX);
  // With the folder gone, git has only its own note of it to remove, and looks at nothing of the lane's.
  (void)git_in(lane.repository, lane, {"worktree", "remove", "--force", "--force", lane.worktree});
  const auto ref = evidence::ref_of_lane(lane.name);
  if (!git_in(lane.repository, lane, {"rev-parse", "--quiet", "--verify", ref})) return false;
  const auto branch = evidence::branch_of_lane(lane.name);
  auto stays = [&]() -> Result<bool> {
    // Another work tree may be half made just now, and its HEAD unreadable.
    const Strings only_here{"rev-list", "-1", "--single-worktree", ref, "--not", "--exclude=" + ref, "--all"};
    if (!TRY(git_in(lane.repository, lane, only_here)).empty()) return true;
    const auto deleted = git_in(lane.repository, lane, {"branch", "--quiet", "-D", branch});
    if (deleted) return false;
    const auto checked_out = git_in(lane.repository, lane, {"for-each-ref", "--format=%(worktreepath)", ref});
    if (trim(checked_out.value_or("")).empty()) return tl::unexpected(deleted.error());
    return true;
  }();
  // Git cannot delete a branch on a full disk. The lane then stays listed, so that the branch is not
  // forgotten.
  if (!stays)
    return fail("cannot remove the branch ", branch, ": ", stays.error().message,
                "; mend that, and discard the lane");
  return stays;
}

}  // namespace lanekeep::run
