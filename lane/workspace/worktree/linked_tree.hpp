// A lane's own linked work tree, on the branch lane/NAME. Nothing in it is trusted, not even its `.git` file.
#pragma once

#include <set>

#include "common/git/repository.hpp"
#include "common/wire/boundary.hpp"
#include "lane/registry/lane.hpp"

namespace lanekeep::workspace {

// Checks out the HEAD of `origin` at `lane.worktree`. Fails with EEXIST, and makes nothing, if the branch is
// there already. `boundary` is the lane's.
Result<git::Repository> add_linked_tree(const registry::Lane& lane, const git::Repository& origin,
                                        const wire::Boundary& boundary);

struct TreeStatus {
  std::set<std::string> uncommitted;  // What `git status` would list.
  std::set<std::string> tracked;
};

// `tree` is as `add_linked_tree` gave it.
Result<TreeStatus> status_of(const registry::Lane& lane, const git::Repository& tree);

// Removes the work tree, and the branch unless it holds a commit that nothing else does. True if the branch
// stays.
Result<bool> remove_linked_tree(const registry::Lane& lane);

}  // namespace lanekeep::workspace
