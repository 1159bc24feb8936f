#include "lane/workspace/workspace.hpp"

#include "common/host/interruption.hpp"
#include "common/sys/path.hpp"
#include "lane/workspace/copy/local_copy.hpp"
#include "lane/workspace/copy/remote_copy.hpp"
#include "lane/workspace/on_host.hpp"
#include "lane/workspace/shared_content.hpp"
#include "lane/workspace/transfer/duplicate.hpp"
#include "lane/workspace/transfer/transfer.hpp"

namespace lanekeep::workspace {

using registry::Place;

Traits traits_of(Place place) {
  const bool remote = place == Place::kVm || place == Place::kContainer;
  return {.is_checkout = place == Place::kInPlace,
          .is_copy = remote || place == Place::kCopy,
          .starts_afresh = remote};
}

evidence::CompareOptions how_to_compare(const wire::Boundary& boundary, bool git_is_held) {
  // Only where the guard is sure to hold the git folder can a new work tree not be this lane's doing.
  evidence::CompareOptions options{.other_lanes = boundary.effort == wire::Effort::kAllOrNothing,
                                   .by_products = true};
  if (!git_is_held) return options;
  auto& writable = options.git_held_but_for.emplace();
  for (const auto& path : boundary.write) writable.push_back(resolve_path(path).value_or(path));
  return options;
}

Place for_throw_away_tree(Place place) { return traits_of(place).starts_afresh ? place : Place::kInPlace; }

std::unique_ptr<Workspace> Workspace::of(const registry::Lane& lane) {
  if (traits_of(lane.place).starts_afresh) return remote_copy_for(lane);
  if (lane.place == Place::kCopy) return local_copy_for(lane);
  return lane.place == Place::kWorktree ? linked_tree_for(lane) : checkout_for(lane);
}

Result<evidence::Baseline> Workspace::take_baseline(const git::Repository& repository,
                                                    const std::string& folder) const {
  TRY(remove_tree(folder));
  // A lane that works on a copy cannot reach the operator's ignored files.
  auto baseline = TRY(evidence::Baseline::take(
      repository, folder,
      traits().is_copy ? evidence::IgnoredFiles::kListed : evidence::IgnoredFiles::kKept));
  share_content(folder, parent_of(lane_.folder));
  return baseline;
}

Result<> Workspace::refresh(const wire::Boundary& /*boundary*/, const transfer::MergeTerms& /*terms*/,
                            const Notify& /*notify*/) {
  return fail("--refresh brings your newer work into a copy, and ", lane_.name, " runs ", where(),
              "; leave it out");
}

Result<> Workspace::fit(wire::Plan& plan, const Session& session) const {
  if (session.boundary.hide.empty()) return {};
  plan.boundary.hide =
      transfer::HiddenPaths::of(session.baseline, session.boundary).for_guard(session.changed_before);
  return {};
}

std::string Workspace::state_folder() const { return parent_of(parent_of(lane_.folder)); }

Result<Changes> Workspace::changes_at_rest(Session& /*session*/) const {
  TRY(transfer::recover(transfer::journal_for(state_folder(), TRY(open()))));
  return changes_so_far();
}

Result<Changes> Workspace::rewrite(Session& session, transfer::Replacements files) {
  files.worktree = TRY(open());
  const auto journal = transfer::journal_for(state_folder(), files.worktree);
  const auto rescuer = TRY(transfer::Rescuer::start(journal));
  TRY(interruption::watch());
  if (!files.paths.empty()) TRY(transfer::replace_paths(files, journal));
  if (traits().is_copy) TRY(prepare(session));
  return changes(session);
}

Result<> Workspace::keep_work(transfer::UndoStep& step, const transfer::EndState& /*part*/) const {
  return transfer::copy_into(work_in(lane_.files()), step.before().root());
}

Result<> Workspace::restore_work(const transfer::UndoStep& step) const {
  return transfer::copy_over(work_in(step.before()), work_in(lane_.files()));
}

}  // namespace lanekeep::workspace
