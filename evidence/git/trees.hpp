// The trees that an index would be committed as.
#pragma once

#include "evidence/git/index.hpp"

namespace lanekeep::evidence {

std::string root_tree_id(const Index& index, HashKind hash);

// `git commit` takes a folder's tree from the index's cache without looking at the entries, so a false one
// would slip content into the operator's next commit.
bool cached_trees_are_true(const Index& index, HashKind hash);

}  // namespace lanekeep::evidence
