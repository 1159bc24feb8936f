// Runs a policy's commands in a fresh lane, on a throw-away repository that holds only the candidate.
#pragma once

#include "lane/gate/git.hpp"
#include "lane/registry/registry.hpp"
#include "lane/run/task.hpp"

namespace lanekeep::gate {

struct Trial {
  std::string tree;    // The candidate: a tree or a commit.
  std::string parent;  // The commit whose history it gets; empty on an unborn branch.
  Strings commands;    // Shell lines, run in order from the root.
  std::string name;    // Of its log, beside the gate's. Default: the gate's own.
};

// What lanes with this task could write.
Reach reach_of(const run::Task& task);

struct Tried {
  Strings changed;      // By the commands.
  std::string warning;  // Why a pass may prove less than it seems to; empty if nothing does.
  std::string failure;  // Which command failed, and how; empty if none did.
  int exit_status = 0;
  std::string log;
};

// The fresh lane has what `lane` had, at the same path, but none of its keys or its grants to write. If a
// command fails, so does this, and the end of the output is shown.
Result<Tried> run_trial(registry::Registry& registry, const Git& git, const registry::Lane& lane,
                        const Trial& trial);

enum class Failure { kShown, kExpected };

// The same, but a command's failure is an answer. This fails only if the commands could not be tried.
Result<Tried> try_commands(registry::Registry& registry, const Git& git, const registry::Lane& lane,
                           const Trial& trial, Failure failure);

}  // namespace lanekeep::gate
