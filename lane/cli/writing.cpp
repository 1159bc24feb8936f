#include "lane/cli/writing.hpp"

#include "common/host/console.hpp"
#include "common/host/interruption.hpp"
#include "lane/workspace/transfer/transfer.hpp"

namespace lanekeep::cli {

Result<Writing> begin_writing(registry::Registry& registry, const registry::Lane& lane) {
  for (const auto& other : TRY(registry.list(lane.repository))) {
    if (other.state == registry::State::kRunning && other.place != registry::Place::kVm &&
        other.worktree == lane.worktree) {
      return fail("lane ", other.name,
                  " is running in this work tree, and would be blamed for these changes; wait until it ends");
    }
  }
  const auto journal = transfer::journal_for(registry.state_folder(), lane.worktree);
  Writing writing{journal, TRY(transfer::Rescuer::start(journal))};
  TRY(interruption::watch());
  if (TRY(transfer::recover(journal))) console::say("settled an earlier apply or undo that was cut short");
  return writing;
}

}  // namespace lanekeep::cli
