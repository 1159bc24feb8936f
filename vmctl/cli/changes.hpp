// The commands that show, land and take back what a lane changed.
#pragma once

#include "vmctl/cli/command.hpp"
#include "vmctl/registry/registry.hpp"
#include "vmctl/transfer/replace.hpp"

namespace lanekeep::cli {

Command diff_command();
Command apply_command();
Command undo_command();

// Held while a command writes to a lane's work tree, so that a kill or a Ctrl-C leaves it whole.
struct Writing {
  std::string journal;
  transfer::Rescuer rescuer;
};

// Refuses while another lane runs there, and settles any change that was cut short.
Result<Writing> begin_writing(registry::Registry& registry, const registry::Lane& lane);

}  // namespace lanekeep::cli
