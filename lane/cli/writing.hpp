// What `lane apply` and `lane undo` do before they write to a work tree.
#pragma once

#include "lane/registry/registry.hpp"
#include "lane/workspace/transfer/replace.hpp"

namespace lanekeep::cli {

// Held while a command writes to a lane's work tree, so that a kill or a Ctrl-C leaves it whole.
struct Writing {
  std::string journal;
  transfer::Rescuer rescuer;
};

// Refuses while another lane runs there, and settles any change that was cut short.
Result<Writing> begin_writing(registry::Registry& registry, const registry::Lane& lane);

}  // namespace lanekeep::cli
