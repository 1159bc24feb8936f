// Where a lane's files are: in the operator's checkout, in a linked work tree, or in a copy, here or on
// another machine. Code outside this folder goes through this interface, and does not ask which. The files
// are the lane's work, so none is trusted: no symlink in them is followed, and nothing in them is run.
#pragma once

#include <memory>

#include "common/host/notice.hpp"
#include "evidence/baseline.hpp"
#include "lane/machine/machine.hpp"
#include "lane/registry/lane.hpp"
#include "lane/workspace/transfer/end_state.hpp"
#include "lane/workspace/transfer/hidden_paths.hpp"
#include "lane/workspace/transfer/merge.hpp"
#include "lane/workspace/transfer/replace.hpp"
#include "lane/workspace/transfer/undone.hpp"

namespace lanekeep::workspace {

// What follows for others from the kind of workspace.
struct Traits {
  // The command writes the operator's own checkout, where their edits pass for the lane's, and where the
  // next lane builds on its work.
  bool is_checkout = false;
  // The command works on a copy, which lacks the hidden files. Until its work lands, that is in no work tree
  // of the operator's.
  bool is_copy = false;
  // That copy is made anew for each run, and has no ignored files but the carried ones.
  bool starts_afresh = false;
};
Traits traits_of(registry::Place place);

// How to compare a work tree on the host with its baseline.
evidence::CompareOptions how_to_compare(const wire::Boundary& boundary, bool git_is_held);

// The kind for a throw-away repository that is to run where a lane of the kind `place` did.
registry::Place for_throw_away_tree(registry::Place place);

// What one run gives its workspace.
struct Session {
  machine::Machine& machine;
  evidence::Baseline& baseline;  // The workspace may take it anew.
  const wire::Boundary& boundary;
  std::string origin;    // The operator's work tree.
  std::string shown_at;  // Where the command finds the work tree, if not at its own path.
  Strings carry;         // Ignored paths to bring from there.
  bool keeps_baseline = false;
  Notify notify;
  bool git_is_held = true;  // Every command since the baseline had a git folder that it could not write.
  bool private_git = false;
  Strings changed_before;  // The paths that are no longer as in a baseline that is kept.
};

// Reaches the operator from another process than the one that runs the lane.
using Warn = std::function<Result<>(const std::string& text)>;

struct Changes {
  evidence::Findings findings;
  std::string root;   // The folder that holds the changed files' new content.
  std::string fault;  // Not empty where the machine was lost, and these are the last that were seen.
};

struct Landed {
  std::vector<evidence::Change> changes;
  Strings conflicts;  // With markers, those that got them too.
  Strings merged;     // They hold the operator's newer work as well.
  Strings marked;
  Strings remaining;  // Still only in the lane.
};

class Workspace {
 public:
  // `lane` outlives it, and may change meanwhile.
  static std::unique_ptr<Workspace> of(const registry::Lane& lane);
  virtual ~Workspace() = default;

  [[nodiscard]] Traits traits() const { return traits_of(lane_.place); }
  // As in "runs in place".
  [[nodiscard]] virtual std::string where() const = 0;

  // Prepare, in this order.

  // The work tree that a new lane's baseline will be taken of.
  [[nodiscard]] virtual std::string tree_for(const git::Repository& origin) const { return origin.worktree; }
  // Makes it, before the lane's first run. EEXIST means that nothing was made.
  virtual Result<git::Repository> create(const git::Repository& origin, const wire::Boundary& /*boundary*/) {
    return origin;
  }
  [[nodiscard]] Result<evidence::Baseline> take_baseline(const git::Repository& repository) const {
    return take_baseline(repository, lane_.files().baseline());
  }
  // Before a follow-up: finishes what a kill cut short.
  virtual Result<> recover() { return {}; }
  // Then, if asked: takes a new baseline, and merges the lane's work onto it.
  virtual Result<> refresh(const wire::Boundary& boundary, const transfer::MergeTerms& terms,
                           const Notify& notify);
  // All that needs no machine.
  virtual Result<> prepare(Session& session) = 0;
  // Makes a command's plan run on these files, and keeps the hidden ones from it.
  virtual Result<> fit(wire::Plan& plan, const Session& session) const;
  // The machine has booted.
  virtual Result<> deliver(Session& /*session*/) { return {}; }
  // The setup is over. Returns what it changed, which from now on is not the lane's.
  virtual Result<evidence::Findings> settle(Session& session) = 0;
  // The command is about to run. From now on its work outlasts the machine, and this process.
  virtual Result<> watch(Session& /*session*/, const Warn& /*warn*/) { return {}; }

  // Changes.

  // Those of a lane that is still running.
  [[nodiscard]] virtual Result<Changes> changes_so_far() const = 0;
  // The same for the run itself, which has the machine. Their content may be put in `scratch`.
  [[nodiscard]] virtual Result<Changes> changes_during(Session& /*session*/,
                                                       const std::string& /*scratch*/) const {
    return changes_so_far();
  }
  virtual Result<Changes> changes(Session& session) = 0;
  // Notes what the lane left, so that undo can tell it from what is done later. It adds to the notes.
  virtual Result<> remember(evidence::Findings& /*findings*/, const evidence::Baseline& /*baseline*/) {
    return {};
  }
  // The `root` of the changes, after the run.
  [[nodiscard]] virtual Result<std::string> content_root() const = 0;
  // The hidden paths that the lane wrote to, and that were left out of its changes.
  [[nodiscard]] virtual Result<Strings> withheld() const { return Strings{}; }

  // The folder in which the operator can look at them.
  [[nodiscard]] virtual Result<std::string> open() const { return lane_.worktree; }
  // Fails if the lane has files that its verdict does not cover, and that landing would miss.
  [[nodiscard]] virtual Result<> check_judged() const { return {}; }

  // Land.

  // Whether its work is in `lane.worktree` just now.
  [[nodiscard]] virtual bool is_in_worktree() const { return true; }
  // Fails where there never is anything to land.
  [[nodiscard]] virtual Result<> check_can_land() const = 0;
  // Writes the changes to that work tree, all or none. `landed` is filled in as far as things got.
  virtual Result<> land(const std::string& /*journal*/, const transfer::MergeTerms& /*terms*/,
                        Landed& /*landed*/) {
    return check_can_land();
  }
  // What `land` has written, and undo has not taken back.
  [[nodiscard]] Result<transfer::LandedPaths> landed() const {
    return transfer::load_landed(lane_.files().landed());
  }

  // Undo.

  // What counts as the lane's work.
  [[nodiscard]] virtual Result<transfer::EndState> work() const = 0;
  // Keeps that, as it is now, in the step's folder, and makes sure that `part` can be taken from it.
  [[nodiscard]] virtual Result<> keep_work(transfer::UndoStep& step, const transfer::EndState& part) const;
  // From now on these paths are not the lane's, and what is done to them is no conflict.
  [[nodiscard]] virtual Result<> forget(const transfer::UndoStep& step,
                                        const transfer::EndState& part) const = 0;
  [[nodiscard]] virtual Result<> restore_work(const transfer::UndoStep& step) const;

  // Rewind, with a session whose machine has not booted.

  [[nodiscard]] virtual Result<Changes> changes_at_rest(Session& session) const;
  // Changes the lane's own files, all or none, wherever they are. Returns the changes as they then are.
  virtual Result<Changes> rewrite(Session& session, transfer::Replacements files);

  // Discard.

  // Whether discarding would lose changes that exist nowhere else. What a setup changed can be made again.
  [[nodiscard]] virtual Result<bool> holds_only_copy(bool had_setup) const = 0;
  // What it keeps in the lane's folder, for people. Empty if nothing.
  [[nodiscard]] virtual std::string_view kept_part() const { return {}; }
  // Removes what it has outside that folder. Never the operator's work tree, or a commit.
  virtual Result<> discard(const Notify& /*notify*/) { return {}; }

 protected:
  explicit Workspace(const registry::Lane& lane) : lane_(lane) {}

  [[nodiscard]] Result<evidence::Baseline> take_baseline(const git::Repository& repository,
                                                         const std::string& folder) const;

  [[nodiscard]] std::string state_folder() const;

  // The file or folder that holds `work`, in the lane's folder or in a step's copy of that.
  [[nodiscard]] virtual std::string work_in(const registry::LaneFolder& folder) const = 0;

  const registry::Lane& lane_;
};

}  // namespace lanekeep::workspace
