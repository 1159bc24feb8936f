#include "lane/workspace/worktree/linked_tree.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "evidence/findings.hpp"
#include "lane/workspace/worktree/filters.hpp"

namespace lanekeep::workspace {
namespace {

// Lanes may have written both the operator's work tree and this lane's own.
Result<git::HostGit> git_for(const registry::Lane& lane, const std::string& git_folder,
                             Strings writable = {}) {
  writable.push_back(lane.worktree);
  if (name_of(lane.repository) == ".git") writable.push_back(parent_of(lane.repository));
  if (const auto here = git::find_repository(".")) writable.push_back(here->worktree);
  return git::HostGit::open(git_folder, writable, git::HostGit::Obeys::kOperator);
}

Result<bool> has_revision(const git::HostGit& git, const std::string& revision) {
  const auto asked = TRY(capture(TRY(git.program({{"rev-parse", "--quiet", "--verify", revision}}))));
  if (asked.status > 1) return fail("git cannot look up ", revision, ": ", trim(asked.err));
  return asked.status == 0;
}

// Git gives up when it lists the work trees and one is half made or vanishes, so lanes change them in turn.
Result<UniqueFd> take_turn(const registry::Lane& lane) {
  auto turn = open_file(parent_of(parent_of(lane.worktree)), O_RDONLY);
  if (turn) ::flock(turn->get(), LOCK_EX);
  return turn;
}

// True if it stays: it holds a commit that nothing else does, or is checked out.
Result<bool> remove_branch(const git::HostGit& git, const std::string& lane) {
  const auto ref = evidence::ref_of_lane(lane);
  if (!TRY(has_revision(git, ref))) return false;
  // Another work tree may be half made just now, and its HEAD unreadable.
  const Strings only_here{"rev-list", "-1", "--single-worktree", ref, "--not", "--exclude=" + ref, "--all"};
  if (!TRY(git.output({only_here})).empty()) return true;
  const auto deleted = git.output({{"branch", "--quiet", "-D", evidence::branch_of_lane(lane)}});
  if (deleted) return false;
  if (trim(TRY(git.output({{"for-each-ref", "--format=%(worktreepath)", ref}}))).empty())
    return tl::unexpected(deleted.error());
  return true;
}

}  // namespace

Result<git::Repository> add_linked_tree(const registry::Lane& lane, const git::Repository& origin,
                                        const wire::Boundary& boundary) {
  const auto git = TRY(git_for(lane, origin.git_folder, {origin.worktree}));
  const auto branch = evidence::branch_of_lane(lane.name);
  if (TRY(has_revision(git, evidence::ref_of_lane(lane.name)))) {
    return tl::unexpected(
        Error{concat("there is already a branch ", branch, "; choose another --name"), EEXIST});
  }
  if (!TRY(has_revision(git, "HEAD"))) {
    return fail("--worktree starts from HEAD, and there is no commit yet; make one, or leave --worktree out");
  }
  // In three steps, since `worktree add` would leave two of them to other gits, under settings of their own.
  auto added = [&]() -> Result<git::Repository> {
    TRY(git.output({{"branch", "--quiet", "--no-track", branch, "HEAD"}}));
    {
      const auto turn = take_turn(lane);
      TRY(git.output({{"worktree", "add", "--quiet", "--no-checkout", lane.worktree, branch}}));
    }
    auto tree = TRY(git::repository_at(lane.worktree));
    const auto inside = TRY(git_for(lane, tree.git_folder, {origin.worktree}));
    TRY(inside.output({.arguments = {"read-tree", "--reset", "-u", "HEAD"},
                       .settings = {"core.splitIndex=false"},
                       .work_tree = tree.worktree}));
    TRY(GuardedFilters(inside, tree, boundary).smudge());
    return tree;
  }();
  if (!added) return fail("cannot make the lane's work tree: ", added.error().message);
  return added;
}

Result<TreeStatus> status_of(const registry::Lane& lane, const git::Repository& tree) {
  const auto git = TRY(git_for(lane, tree.git_folder));
  const auto items = [&](const Strings& arguments) -> Result<Strings> {
    return split(TRY(git.output({.arguments = arguments, .work_tree = tree.worktree})), '\0');
  };
  const auto tracked = TRY(items({"ls-files", "-z"}));
  TreeStatus status{.tracked = {tracked.begin(), tracked.end()}};
  Strings modified;
  for (const auto& line : TRY(items({"status", "--porcelain", "-z", "--no-renames", "--untracked-files=all",
                                     "--ignore-submodules=dirty"}))) {
    status.uncommitted.insert(line.substr(3));
    if (line.starts_with(" M")) modified.push_back(line.substr(3));
  }
  for (const auto& path : TRY(GuardedFilters(git, tree).clean_after_all(modified)))
    status.uncommitted.erase(path);
  return status;
}

Result<bool> remove_linked_tree(const registry::Lane& lane) {
  TRY(remove_tree(lane.worktree));
  if (!is_folder(lane.repository)) return false;
  const auto turn = take_turn(lane);
  const auto git = TRY(git_for(lane, lane.repository));
  // With the folder gone, git has only its own note of it to remove, if there is one, and looks at nothing of
  // the lane's.
  (void)git.output({{"worktree", "remove", "--force", "--force", lane.worktree}});
  // Git cannot delete a branch on a full disk. The lane then stays listed, so that the branch is not
  // forgotten.
  auto stays = remove_branch(git, lane.name);
  if (stays) return stays;
  return fail("cannot remove the branch ", evidence::branch_of_lane(lane.name), ": ", stays.error().message,
              "; mend that, and discard the lane");
}

}  // namespace lanekeep::workspace
