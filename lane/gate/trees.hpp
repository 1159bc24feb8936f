// From files to a git tree and back, converted as git would convert them.
#pragma once

#include "lane/gate/git.hpp"

namespace lanekeep::gate {

// Throughout, an empty commit id is that of an unborn branch.

// Input for a git command with -z.
std::string terminated(const Strings& paths);

// A new index that holds `tree`.
Result<std::string> index_of(const Git& git, const std::string& tree);

// The tree that `git add PATHS` would make of `base` if `folder` were the work tree. `settings` override
// git's.
Result<std::string> tree_with(const Git& git, const std::string& base, const std::string& folder,
                              const Strings& paths, const Strings& settings = {});

// The paths that differ between two trees or commits, sorted.
Result<Strings> paths_between(const Git& git, const std::string& from, const std::string& to);

// Those of `paths` that are new since `parent`, and that a .gitignore in `tree` ignores.
Result<Strings> new_but_ignored(const Git& git, const std::string& parent, const std::string& tree,
                                const Strings& paths);

// Writes all of `tree` to `folder`, with the submodules that are checked out.
Result<> check_out(const Git& git, const std::string& tree, const std::string& folder);

// `base`, but with `paths`, which are sorted, as `other` has them or lacks them.
Result<std::string> tree_mixed(const Git& git, const std::string& base, const std::string& other,
                               const Strings& paths);

// What differs between the two, as input for `git update-index -z --index-info`.
Result<std::string> index_changes(const Git& git, const std::string& from, const std::string& to);

}  // namespace lanekeep::gate
