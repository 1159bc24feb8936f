// Rebuilds the commits that a lane made with private git, from content that has been checked.
//
// Nothing of the lane's objects is kept. Each commit's files are written out, judged as the final ones were,
// and added again by the operator's git. The lane gives only the message and the date.
#pragma once

#include "lane/gate/artifacts.hpp"
#include "lane/workspace/transfer/hidden_paths.hpp"

namespace lanekeep::gate {

inline constexpr std::size_t kMostCommitsKept = 200;

struct CommitStep {
  std::string tree;
  std::optional<std::string> message;  // None for what the lane left uncommitted.
  std::string author_date;
};

// The steps from `whole.parent` to `whole.tree`, which holds `content`. Of a merge, only the first parent is
// followed. A commit that held nothing but the operator's own uncommitted work is left out.
Result<std::vector<CommitStep>> rebuild_commits(const Git& git, const registry::Lane& lane,
                                                const evidence::Baseline& baseline, const Content& content,
                                                const transfer::HiddenPaths& hidden, const Inspection& whole);

}  // namespace lanekeep::gate
