#include "lane/workspace/operations/apply.hpp"

#include "evidence/verdict.hpp"
#include "lane/workspace/operations/undo_history.hpp"
#include "lane/workspace/operations/writing.hpp"
#include "lane/workspace/transfer/path_rules.hpp"
#include "lane/workspace/transfer/transfer.hpp"

namespace lanekeep::workspace {
namespace {

Result<> check_applicable(const registry::Lane& lane) {
  const auto subject = concat("lane ", lane.name);
  if (lane.state == registry::State::kRunning)
    return fail(subject, " is still running; apply it when it ends");
  if (lane.place != registry::Place::kVm) {
    return fail(subject, " did not run in a VM, so there is nothing to apply: its changes are in ",
                lane.worktree);
  }
  if (!lane.verdict) return fail(subject, " reached no verdict; see `lane show ", lane.name, '`');
  if (*lane.verdict != static_cast<int>(evidence::VerdictCode::kPass)) {
    return fail(subject, " did not pass its verdict, so nothing was applied (", lane.note, "); `lane diff ",
                lane.name, "` shows its changes");
  }
  return {};
}

}  // namespace

Result<> apply(registry::Registry& registry, registry::Lane& lane, Applied& applied) {
  TRY(check_applicable(lane));
  // An undo or a redo that was cut short may have yet to change the result, and the verdict with it.
  auto history = TRY(UndoHistory::open(registry, lane));
  applied.settled_earlier = history.settled_earlier();
  TRY(history.finish());
  TRY(check_applicable(lane));
  if (lane.state == registry::State::kCompleted) return {};
  const auto writing = TRY(begin_writing(registry, lane));

  const auto folder = registry.folder_of(lane.name);
  const auto baseline = TRY(evidence::Baseline::load(folder + "/baseline"));
  const auto overlay = TRY(transfer::load_result(folder + "/result"));
  applied.changes = TRY(baseline.compare(overlay)).changes;
  applied.conflicts = TRY(transfer::conflicts(baseline, overlay, applied.changes));
  if (!applied.conflicts.empty()) {
    return fail("nothing was applied: lane ", lane.name, " conflicts with newer work at ",
                transfer::some_of(applied.conflicts),
                "; set that work aside, or merge by hand from `lane diff ", lane.name, '`');
  }
  if (auto written = transfer::apply(baseline, overlay, applied.changes, writing.journal); !written) {
    written.error().message.insert(0, "nothing was applied: ");
    return written;
  }
  lane.state = registry::State::kCompleted;
  lane.fate = registry::Fate::kApplied;
  lane.note = "applied to the work tree";
  if (const auto saved = registry.save(lane); !saved) applied.unrecorded = saved.error().message;
  return {};
}

}  // namespace lanekeep::workspace
