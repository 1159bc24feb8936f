// Putting back what a lane changed in a work tree, and nothing that anyone has done since; and the reverse.
#pragma once

#include <map>

#include "evidence/baseline.hpp"
#include "lane/workspace/transfer/end_state.hpp"
#include "lane/workspace/transfer/landed.hpp"
#include "lane/workspace/transfer/replace.hpp"
#include "lane/workspace/transfer/undone.hpp"

namespace lanekeep::transfer {

// The paths of a lane's work that undo leaves as they are.
struct LeftAlone {
  Strings conflicts;  // They hold newer work, so nothing can be undone.
  Strings committed;  // They hold just what the operator has committed.
  Strings entangled;  // They hold a commit of the operator's and more, and the two cannot be told apart.
  // Ignored files with newer work, each with the baseline's copy. Any build leaves these, so they stop
  // nothing.
  std::map<std::string, std::string> newer_ignored;
};

// What it takes to make the paths of an EndState as in the baseline, or as they have been committed since.
class Restoration {
 public:
  // Only looks. Where `landed` has a version of the operator's, that is what comes back.
  static Result<Restoration> plan(const std::string& baseline_folder, const EndState& left,
                                  const evidence::OwnCommit& own, const LandedPaths& landed = {});

  // All or nothing. What goes is first kept in `step`, a draft, which this fills in and saves. The step
  // becomes unrecorded if and only if the work tree changes.
  [[nodiscard]] Result<> carry_out(UndoStep& step, const std::string& journal) const;

  EndState covered;  // No longer the lane's once this is carried out.
  Strings restored;  // Those of its paths that are not left alone.
  LeftAlone left_alone;

 private:
  Restoration(evidence::Baseline baseline, Tree tree)
      : baseline_(std::move(baseline)), tree_(std::move(tree)) {}
  Result<> add(const EndPath& left);
  Result<> add_merged(const EndPath& left, const std::string& root);
  Result<> add(const evidence::SideEffect& effect);
  Result<> replace(const EndPath& left, Replacement wanted);
  Result<> want_folder(const std::string& path);
  Result<> move_back_files(const Strings& ignored);
  Result<> note_folders(UndoStep& step) const;
  Result<> keep_files(UndoStep& step, const StagedAt& staged_at) const;

  evidence::Baseline baseline_;
  Tree tree_;
  evidence::CommittedFiles committed_;
  std::map<std::string, std::string> ours_;  // The folder that holds the operator's version of each.
  std::vector<Replacement> paths_;
  Exactness exact_;
  std::vector<EndPath> replaced_;  // Those whose content changes.
  QuickMarks seen_;
  std::set<std::string> wanted_folders_, moved_back_from_;
};

// Whether a patch leaves out a file of this size.
bool is_too_large_for_a_patch(std::uint64_t size);

// Brings back what the batch's steps took out of `worktree`, all or none. The batch becomes unrecorded if and
// only if it does. Paths with newer work make it fail, and are added to `conflicts`.
Result<> redo(const UndoBatch& batch, const std::string& worktree, const std::string& journal,
              Strings& conflicts);

}  // namespace lanekeep::transfer
