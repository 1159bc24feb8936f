#include "lane/run/afterwards/apply.hpp"

#include "evidence/verdict.hpp"
#include "lane/run/afterwards/undo_history.hpp"
#include "lane/run/afterwards/writing.hpp"
#include "lane/run/follow_up.hpp"

namespace lanekeep::run {
namespace {

Result<> check_applicable(const registry::Lane& lane) {
  const auto subject = concat("lane ", lane.name);
  if (lane.state == registry::State::kRunning)
    return fail(subject, " is still running; apply it when it ends");
  TRY(workspace::Workspace::of(lane)->check_can_land());
  if (!lane.verdict) return fail(subject, " reached no verdict; see `lane show ", lane.name, '`');
  if (*lane.verdict != static_cast<int>(evidence::VerdictCode::kPass)) {
    return fail(subject, " did not pass its verdict, so nothing was applied (", lane.note, "); `lane diff ",
                lane.name, "` shows its changes");
  }
  return {};
}

// Otherwise "nothing left to apply" would say that the work tree has the work.
Result<> point_to_its_branch(const registry::Lane& lane, const Listener& listener) {
  if (!TRY(went_to_its_branch(lane))) return {};
  const auto branch = evidence::branch_of_lane(lane.name);
  return listener(Notice{concat("the work of ", lane.name, " was committed to the branch ", branch,
                                "; `git merge ", branch, "` brings it here"),
                         Tone::kWarning});
}

}  // namespace

Result<> apply(registry::Registry& registry, registry::Lane& lane, const transfer::MergeTerms& terms,
               const Listener& listener, Applied& applied) {
  TRY(check_applicable(lane));
  // An undo or a redo that was cut short may have yet to change the result, and the verdict with it.
  auto history = TRY(UndoHistory::open(registry, lane, listener));
  applied.settled_earlier = history.settled_earlier();
  TRY(history.finish());
  TRY(check_applicable(lane));
  if (lane.state == registry::State::kCompleted) return point_to_its_branch(lane, listener);
  const auto writing = TRY(begin_writing(registry, lane));

  TRY(history.files().land(writing.journal, terms, applied));
  if (!applied.remaining.empty()) return {};
  lane.state = registry::State::kCompleted;
  lane.fate = registry::Fate::kApplied;
  lane.note = "applied to the work tree";
  if (const auto saved = registry.save(lane); !saved) applied.unrecorded = saved.error().message;
  return {};
}

}  // namespace lanekeep::run
