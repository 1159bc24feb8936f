// What apply, undo and redo do before they write to a work tree.
#pragma once

#include "lane/registry/registry.hpp"
#include "lane/workspace/transfer/replace.hpp"

namespace lanekeep::run {

// Held while a command writes to a lane's work tree, so that a kill or a Ctrl-C leaves it whole.
struct Writing {
  std::string journal;
  transfer::Rescuer rescuer;
};

// Fails while another lane runs in its work tree.
Result<> check_nobody_runs(registry::Registry& registry, const registry::Lane& lane);

// Checks that too.
Result<Writing> begin_writing(registry::Registry& registry, const registry::Lane& lane);

// Settles a change to the lane's work tree that was cut short. True if there was one.
Result<bool> settle_worktree(const registry::Registry& registry, const registry::Lane& lane);

}  // namespace lanekeep::run
