#include "lane/run/afterwards/writing.hpp"

#include "common/host/interruption.hpp"
#include "lane/workspace/transfer/transfer.hpp"
#include "lane/workspace/workspace.hpp"

namespace lanekeep::run {

Result<> check_nobody_runs(registry::Registry& registry, const registry::Lane& lane) {
  for (const auto& other : TRY(registry.list(lane.repository))) {
    if (other.state == registry::State::kRunning && !workspace::traits_of(other.place).is_copy &&
        other.worktree == lane.worktree) {
      return fail("lane ", other.name,
                  " is running in this work tree, and would be blamed for these changes; wait until it ends");
    }
  }
  return {};
}

Result<Writing> begin_writing(registry::Registry& registry, const registry::Lane& lane) {
  TRY(check_nobody_runs(registry, lane));
  const auto journal = transfer::journal_for(registry.state_folder(), lane.worktree);
  Writing writing{journal, TRY(transfer::Rescuer::start(journal))};
  TRY(interruption::watch());
  return writing;
}

Result<bool> settle_worktree(const registry::Registry& registry, const registry::Lane& lane) {
  return transfer::recover(transfer::journal_for(registry.state_folder(), lane.worktree));
}

}  // namespace lanekeep::run
