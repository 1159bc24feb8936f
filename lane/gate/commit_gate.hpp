// Whether a lane's work may become a commit, and making that commit.
//
// lane/gate/ stands between a lane's work and the operator's branches. It trusts the registry, the approvals
// in it and the audit log once verified. It trusts neither the work tree nor the lane's code, which it tests
// only in another lane.
#pragma once

#include <future>
#include "common/sys/folder.hpp"
#include "lane/gate/checklist.hpp"
#include "lane/gate/git.hpp"
#include "lane/gate/kept_commits.hpp"
#include "lane/registry/registry.hpp"

namespace lanekeep::gate {

// What the operator says. Paths are relative to the work tree's root.
struct Statements {
  bool brief_met = false;
  Strings accepted;  // Dirty when the lane began, and wanted in the commit.
  Strings allowed;   // Harmless, although they look prohibited.
  bool keep_commits = false;
  std::string test_changes;  // Why the tests from before the lane need not pass any more.
};

// Where the commit would go.
struct Target {
  std::string ref;          // In full; "HEAD" when that is detached.
  std::string parent;       // Empty on an unborn branch.
  std::string expected;     // What the ref holds now; empty if it is not there.
  bool checked_out = true;  // False for the branch of a copy that has not been applied.
};

struct Candidate {
  TempFolder scratch;
  registry::Lane lane;  // As it was when it was checked.
  Checklist checklist;
  std::optional<Git> git;  // This and the rest are complete only if the checklist has passed.
  Target target;
  std::string tree;
  std::string patch_digest;
  std::vector<CommitStep> steps;  // The lane's own commits, where they are kept. The last has `tree`.
  std::future<void> tidying;  // Removes the copy of many files from `scratch`, while git stores the commit.
};

enum class Testing { kWheneverPossible, kOnlyIfAllElseHolds };

// Changes nothing in the repository. The result is added to the lane's audit log.
Result<Candidate> check_for_commit(registry::Registry& registry, const registry::Lane& lane,
                                   const Statements& statements, Testing testing);

// Fails if something that runs, or is under way in git, would be upset by a commit on `target`.
Result<> check_undisturbed(registry::Registry& registry, const git::Repository& repository,
                           const Target& target);

// Is given the new commits, oldest first, before any branch has them. If it fails, nothing is committed.
using BeforeLanding = std::function<Result<>(const Strings& commits)>;

// Commits a candidate that has passed, and completes its lane. Returns the commit's id.
Result<std::string> commit(registry::Registry& registry, const Candidate& candidate, std::string_view message,
                           const BeforeLanding& before_landing = {});

struct MadeCommit {
  record::Commit commit;
  std::vector<record::GateRow> checks;  // Those that were passed for it.
};

// If this very command has been carried out, and its commit is still on the branch. A command that was killed
// at its very end can then be repeated.
Result<std::optional<MadeCommit>> same_commit_before(const registry::Lane& lane, std::string_view message);

struct Hook {
  std::string event;
  std::string source;  // Its file, or its setting.
};

// The operator's hooks that `git commit` would run, and `commit` does not.
Result<std::vector<Hook>> hooks_of_a_commit(const Git& git);

}  // namespace lanekeep::gate
