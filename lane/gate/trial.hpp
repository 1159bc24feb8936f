// Runs a policy's commands in a fresh lane, on a throw-away repository that holds only the candidate.
#pragma once

#include "lane/gate/git.hpp"
#include "lane/registry/registry.hpp"
#include "lane/run/task.hpp"

namespace lanekeep::gate {

struct Trial {
  std::string tree;  // The candidate: a tree or a commit.
  Strings commands;  // Shell lines, run in order from the root.
};

// What lanes with this task could write.
Reach reach_of(const run::Task& task);

// The lane has `task`'s boundary, network and setup, and none of its keys. Returns the paths that the
// commands changed. If one fails, so does this, and the end of the output is shown.
Result<Strings> run_trial(registry::Registry& registry, const Git& git, const run::Task& task,
                          const Trial& trial);

}  // namespace lanekeep::gate
