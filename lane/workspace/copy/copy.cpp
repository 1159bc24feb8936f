#include "lane/workspace/copy/copy.hpp"

#include <algorithm>
#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "lane/workspace/copy/stores.hpp"
#include "lane/workspace/transfer/duplicate.hpp"
#include "lane/workspace/transfer/flush.hpp"
#include "lane/workspace/transfer/path_rules.hpp"
#include "lane/workspace/transfer/stored_result.hpp"
#include "lane/workspace/transfer/transfer.hpp"
#include "lane/workspace/transfer/undo.hpp"

namespace lanekeep::workspace {
namespace {

using transfer::some_of;
using transfer::Tree;
using Outcome = transfer::MergedPath::Outcome;

// Such a file would drop out of the lane's changes, and go with its copy.
Result<> check_none_became_ignored(const transfer::Merge& merge, const evidence::Baseline& fresh,
                                   const std::string& name) {
  Strings ignored;
  for (const auto& one : merge.paths) {
    if (one.outcome != Outcome::kThere && one.merged.mode != 0 && fresh.ignores(one.path))
      ignored.push_back(one.path);
  }
  if (ignored.empty()) return {};
  return fail("nothing was refreshed: your git now ignores ", some_of(ignored), ", which lane ", name,
              " wrote and could then no longer land; first take that with `lane apply ", name,
              " --only PATH`, or remove it with `lane resume ", name, " -- rm PATH`");
}

// The merge as a result on `fresh`, in the folder `next`. Where nothing could be merged, the lane's version
// stays.
Result<> store_refreshed(const transfer::Merge& merge, const evidence::Baseline& fresh,
                         const registry::LaneFolder& next) {
  TRY(make_folders(next.result() + "/files"));
  const auto folder = TRY(Tree::open(next.root()));
  const auto files = name_of(next.result()) + "/files/";
  std::set<std::string> made{"", name_of(next.result()) + "/index", name_of(next.baseline()) + "/snapshot"},
      paths;
  Strings deleted;
  for (const auto& one : merge.paths) {
    if (one.outcome == Outcome::kThere) continue;
    paths.insert(one.path);
    if (one.ours.mode != 0 && !TRY(fresh.is_unchanged(one.path)))
      return fail(one.path, " has changed just now; try again");
    if (one.merged.mode == 0) {
      deleted.push_back(one.path);
    } else {
      TRY(transfer::duplicate(TRY(Tree::open(one.merged.root)), one.path, folder, files + one.path, made));
    }
  }
  TRY(transfer::write_result_index(next.result(), deleted, {}));
  for (const auto& change : TRY(fresh.compare(TRY(transfer::load_result(next.result())))).changes) {
    if (!paths.contains(change.path) || (!change.old_path.empty() && !paths.contains(change.old_path)))
      return fail("your ", change.path,
                  " is where the lane has a file or folder of its own; move it aside first");
  }
  return transfer::flush(folder, made);
}

}  // namespace

std::set<std::string> paths_in(const transfer::EndState& part) {
  std::set<std::string> paths;
  for (const auto& left : part.paths) paths.insert(left.path);
  return paths;
}

Result<> Copy::recover() {
  const auto files = lane_.files();
  if (!path_exists(files.refreshed())) return {};
  const registry::LaneFolder next(files.refreshed());
  TRY(write_file(files.unjudged(), ""));
  for (const auto& [from, to] :
       {std::pair{next.baseline(), files.baseline()}, {next.result(), files.result()}}) {
    if (!path_exists(from)) continue;
    TRY(remove_tree(to));
    if (::rename(from.c_str(), to.c_str()) != 0) return fail_errno("cannot write ", to);
  }
  TRY(remove_tree(files.landed()));
  return remove_tree(next.root());
}

Result<> Copy::refresh(const wire::Boundary& boundary, const transfer::MergeTerms& terms,
                       const Notify& notify) {
  const auto files = lane_.files();
  const auto scratch = TRY(files.scratch("refresh"));
  const registry::LaneFolder now(scratch.path()), next(scratch.path() + "/next");
  const auto old = TRY(evidence::Baseline::load(files.baseline()));
  const auto overlay = TRY(present_work(old, boundary, now.result()));

  const auto fresh = TRY(take_baseline(TRY(git::repository_at(lane_.worktree)), next.baseline()));
  TRY(store_objects(fresh, next.baseline(), files.baseline()));
  const auto merge = TRY(
      transfer::merge(old, overlay, TRY(old.compare(overlay)).changes, TRY(landed()), terms, scratch.path()));
  const auto conflicts = merge.with(Outcome::kConflict);
  if (!conflicts.empty() && !terms.markers) {
    return fail("nothing was refreshed: lane ", lane_.name, " conflicts with newer work at ",
                some_of(conflicts),
                "; add --markers to have the conflicts marked in the copy, for its command to settle");
  }
  TRY(check_none_became_ignored(merge, fresh, lane_.name));
  TRY(store_refreshed(merge, fresh, next));
  if (::rename(next.root().c_str(), files.refreshed().c_str()) != 0)
    return fail_errno("cannot write ", files.refreshed());
  TRY(recover());

  if (const auto marked = merge.with(Outcome::kMarked); !marked.empty())
    notify({"the copy has conflict markers in " + some_of(marked), Tone::kWarning});
  if (!conflicts.empty())
    notify({"the copy keeps the lane's version, and not yours, of " + some_of(conflicts), Tone::kWarning});
  return {};
}

Result<evidence::Overlay> Copy::present_work(const evidence::Baseline& /*baseline*/,
                                             const wire::Boundary& /*boundary*/,
                                             const std::string& scratch) const {
  if (path_exists(result())) return transfer::load_result(result());
  TRY(make_folders(scratch));
  return evidence::Overlay{.root = scratch};
}

Result<> Copy::fit(wire::Plan& plan, const Session& session) const {
  plan.private_git = session.private_git;
  return Workspace::fit(plan, session);
}

Result<> Copy::remember(evidence::Findings& findings, const evidence::Baseline& /*baseline*/) {
  if (const auto paths = TRY(withheld()); !paths.empty())
    findings.notes.push_back("WARNING: left out of its changes, since these are hidden: " + some_of(paths));
  return remove_tree(lane_.files().unjudged());
}

Result<std::string> Copy::content_root() const { return TRY(transfer::load_result(result())).root; }

Result<Strings> Copy::withheld() const {
  return path_exists(result()) ? transfer::withheld_paths(result()) : Strings{};
}

Result<> Copy::check_judged() const {
  if (!path_exists(lane_.files().unjudged()) && !path_exists(lane_.files().refreshed())) return {};
  return fail(lane_.name, " was refreshed after its verdict; `lane resume ", lane_.name,
              " -- true` judges it as it is now");
}

Result<> Copy::land(const std::string& journal, const transfer::MergeTerms& terms, Landed& landed) {
  TRY(check_judged());
  const auto baseline = TRY(evidence::Baseline::load(lane_.files().baseline()));
  const auto overlay = TRY(transfer::load_result(result()));
  const auto scratch = TRY(lane_.files().scratch("merge"));
  landed.changes = TRY(baseline.compare(overlay)).changes;
  const auto merge =
      TRY(transfer::merge(baseline, overlay, landed.changes, TRY(this->landed()), terms, scratch.path()));
  if (merge.paths.empty() && !merge.passed_over.empty()) {
    return fail("--only matches nothing that ", lane_.name, " has left to apply, which is ",
                some_of(merge.passed_over), "; write the glob from the repository's root");
  }

  landed.conflicts = merge.with(Outcome::kConflict);
  if (!landed.conflicts.empty() && (!terms.markers || landed.conflicts.size() == merge.paths.size())) {
    const auto& name = lane_.name;
    const auto other_way =
        std::ranges::any_of(merge.paths,
                            [](const auto& one) { return one.can_be_marked && !one.is_written(); })
            ? concat("`lane apply ", name, " --markers` writes conflict markers, and ")
            : "markers cannot show that, since one side deleted or moved the file, or it is not text; ";
    return fail("nothing was applied: lane ", name, " conflicts with newer work at ",
                some_of(landed.conflicts), "; ", other_way, "`lane commit ", name,
                " -m TEXT` puts its work on the branch ", evidence::branch_of_lane(name),
                ", for you to merge");
  }
  if (auto written = transfer::apply(lane_.worktree, merge, lane_.files().landed(), journal); !written) {
    written.error().message.insert(0, "nothing was applied: ");
    return written;
  }

  landed.merged = merge.with(Outcome::kBlended);
  landed.marked = merge.with(Outcome::kMarked);
  std::ranges::merge(merge.passed_over, landed.conflicts, std::back_inserter(landed.remaining));
  landed.conflicts.insert(landed.conflicts.end(), landed.marked.begin(), landed.marked.end());
  std::ranges::sort(landed.conflicts);
  std::erase_if(landed.changes, [&](const evidence::Change& change) {
    const auto one = std::ranges::lower_bound(merge.paths, change.path, {}, &transfer::MergedPath::path);
    return one == merge.paths.end() || one->path != change.path || one->outcome == Outcome::kConflict;
  });
  return {};
}

Result<transfer::EndState> Copy::work_in_result() const {
  const auto overlay = TRY(transfer::load_result(result()));
  const auto paths = TRY(transfer::paths_of(overlay));
  const auto baseline =
      TRY(evidence::Baseline::load_around(lane_.files().baseline(), {paths.begin(), paths.end()}));
  return transfer::EndState::in_result(TRY(baseline.compare(overlay)), overlay.root);
}

// What is in the work tree comes first.
Result<transfer::EndState> Copy::work() const {
  auto written = transfer::written_of(TRY(landed()));
  if (!written.paths.empty() ||
      (is_in_worktree() && TRY(transfer::has_landed_record(lane_.files().landed()))))
    return written;
  return work_in_result();
}

Result<> Copy::keep_work(transfer::UndoStep& step, const transfer::EndState& part) const {
  if (!step.only_landed) TRY(transfer::check_can_drop(result(), paths_in(part)));
  TRY(Workspace::keep_work(step, part));
  if (step.in_worktree) {
    const auto paths = TRY(landed());
    return paths.empty() ? Result<>() : transfer::save_landed(step.before().landed(), paths);
  }
  TRY(Copy::check_judged());
  const auto kept = TRY(Tree::open(TRY(transfer::load_result(step.before().result())).root));
  for (const auto& left : part.paths) {
    const auto status = TRY(kept.examine(left.path));
    if (status && transfer::is_too_large_for_a_patch(status->st_size))
      step.only_copies.push_back(kept.full(left.path).substr(step.folder.size() + 1));
  }
  return {};
}

Result<> Copy::forget(const transfer::UndoStep& step, const transfer::EndState& part) const {
  const auto gone = paths_in(part);
  if (auto paths = TRY(landed());
      std::erase_if(paths, [&](const auto& one) { return gone.contains(one.first); }) > 0)
    TRY(transfer::save_landed(lane_.files().landed(), paths));
  return step.only_landed ? Result<>() : transfer::drop_from_result(result(), gone);
}

Result<> Copy::restore_work(const transfer::UndoStep& step) const {
  TRY(Workspace::restore_work(step));
  auto earlier = TRY(transfer::load_landed(step.before().landed()));
  if (earlier.empty()) return {};
  auto paths = TRY(landed());
  paths.merge(earlier);
  return transfer::save_landed(lane_.files().landed(), paths);
}

Result<bool> Copy::holds_only_copy(bool /*had_setup*/) const {
  if (path_exists(lane_.files().refreshed())) return true;
  return !is_in_worktree() && path_exists(result()) && !TRY(work_in_result()).paths.empty();
}

}  // namespace lanekeep::workspace
