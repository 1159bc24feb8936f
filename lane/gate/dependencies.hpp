// The ignored folders, such as node_modules, that a candidate's tests need and that no commit holds.
//
// A lane in place could write them, and no verdict covers that: it could have rewritten the test runner.
#pragma once

#include "lane/registry/lane.hpp"
#include "lane/run/task.hpp"

namespace lanekeep::gate {

struct Dependencies {
  Strings paths;  // To carry from the operator's work tree.
  std::string warning;
};

// The policy's `carry`, and the dependency folders that lie beside the files in `candidate`. One that has
// changed since the lane began is left for the policy's setup to make again, or else is warned of.
Result<Dependencies> dependencies_for(const registry::Lane& lane, const run::Task& task,
                                      const std::string& candidate);

}  // namespace lanekeep::gate
