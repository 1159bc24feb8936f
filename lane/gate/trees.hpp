// From files to a git tree and back, by the attributes of a commit that no lane has touched.
#pragma once

#include "lane/gate/git.hpp"

namespace lanekeep::gate {

// Throughout, an empty commit id is that of an unborn branch.

// The tree of `base`, with each of `paths` as it is under `folder`, or gone if it is not there.
Result<std::string> tree_with(const Git& git, const std::string& base, const std::string& folder,
                              const Strings& paths);

// The paths that differ between two trees or commits, sorted.
Result<Strings> paths_between(const Git& git, const std::string& from, const std::string& to);

// Writes all of `tree` to `folder`, with the submodules that are checked out. `base` says which filters
// apply.
Result<> check_out(const Git& git, const std::string& tree, const std::string& base,
                   const std::string& folder);

// What differs between the two, as input for `git update-index -z --index-info`.
Result<std::string> index_changes(const Git& git, const std::string& from, const std::string& to);

}  // namespace lanekeep::gate
