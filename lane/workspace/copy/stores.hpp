// A lane's own hold on the objects of the repositories in its work tree. They are hard links, so they take no
// room, outlast any `git gc`, and need no ref in the operator's repository. A lane only ever gets to read
// them.
#pragma once

#include "evidence/baseline.hpp"

namespace lanekeep::workspace {

// Makes or completes the stores in the baseline's `folder`, with what those in `earlier` have, if it is
// there.
Result<> store_objects(const evidence::Baseline& baseline, const std::string& folder,
                       const std::string& earlier);

// Whether a copy gets a git folder for this repository. A lane may have pointed a nested `.git` anywhere.
bool is_of_the_work_tree(const git::Repository& inner, const git::Repository& outermost);

}  // namespace lanekeep::workspace
