// What undo has taken out of a lane, kept in the lane's folder until `lane redo` brings it back.
//
//   undone/BATCH/STEP/step     what one undo did
//                     files/   what it took out of the work tree, by path
//                     left     the part of the lane's work that it covered
//                     before/  the lane's own files from before it
//
// A batch is the undos with no run, commit or apply between them, and one redo brings back one batch. The
// end of a folder's name says how far things have come, so each advance is one rename:
//   STEP.draft         nothing has been undone yet
//   STEP.unrecorded    the files are undone, but the lane's record does not say so yet
//   BATCH.unrecorded   the files are redone, but the lane's record does not say so yet
//   BATCH.draft        all is redone, and this is left to remove
#pragma once

#include "lane/registry/lane_folder.hpp"
#include "lane/workspace/transfer/tree.hpp"

namespace lanekeep::transfer {

// A path that an undo changed in the work tree.
struct UndonePath {
  enum class Kind {
    kNothing,    // The lane had deleted it.
    kFile,       // Under `files/`. It gets a new time when it comes back, so that build tools notice it.
    kTimedFile,  // The same, but known by its time, which therefore stays.
    kIgnored,    // The same for an ignored file, or for the folder that took its place.
  };

  std::string path;
  Kind kind = Kind::kNothing;
  std::string mark_before;  // As in EndPath: what the lane left,
  std::string mark_after;   // and what undo put there.
};

struct UndoStep {
  std::string folder;

  // The lane as it was. These mean something only to the caller.
  std::uint64_t log_length = 0;
  std::uint64_t runs_and_commits = 0;
  std::uint64_t state = 0;
  std::uint64_t fate = 0;
  std::string note;
  Strings owned;

  bool only_unowned = false;
  bool only_landed = false;  // It took back the part that was applied, and the lane keeps all its work.
  bool in_worktree = true;   // Else only a copy's result changed.
  std::string kept_patch;    // Where the patch from before goes, if the lane gets a new verdict.

  std::vector<UndonePath> paths;
  Strings left_alone;                      // Covered, but the operator had committed them.
  std::vector<PathAccess> folders_before;  // Those that may have gone.
  Strings folders_made;
  std::vector<PathAccess> access_before, access_after;  // Of what stayed where it was; in the same order.
  Strings only_copies;                                  // Below `folder`: what no patch can hold.

  // Holds the part of the lane's work that this step covered.
  [[nodiscard]] registry::LaneFolder own() const { return registry::LaneFolder(folder); }
  [[nodiscard]] registry::LaneFolder before() const { return registry::LaneFolder(folder + "/before"); }
  [[nodiscard]] bool is_recorded() const;
  [[nodiscard]] Result<> save() const;
};

struct UndoBatch {
  std::string folder;
  std::vector<UndoStep> steps;  // Oldest first, and at least one.

  [[nodiscard]] bool is_redone() const;
};

enum class Progress { kDraft, kUnrecorded, kRecorded };
// The name that a step's or a batch's folder has at that point.
std::string name_at(const std::string& folder, Progress progress);
// Renames it so, and returns once that is on the disk.
Result<> advance(std::string& folder, Progress progress);

class UndoneWork {
 public:
  // Waits until no other process is undoing, redoing or applying this lane.
  static Result<UndoneWork> lock(const registry::LaneFolder& lane);

  // Only once the work tree's journal is settled, since that may still turn a draft into a step.
  [[nodiscard]] Result<> remove_drafts() const;
  [[nodiscard]] Result<std::optional<UndoBatch>> latest() const;
  // Makes the folder for a step that follows `batch`'s, or that starts a new batch.
  [[nodiscard]] Result<std::string> new_draft(const std::optional<UndoBatch>& batch) const;

 private:
  UndoneWork(std::string folder, UniqueFd lock) : folder_(std::move(folder)), lock_(std::move(lock)) {}

  std::string folder_;
  UniqueFd lock_;
};

// The kept files that are in no patch, and that would go with the lane's folder.
struct UnpatchedWork {
  Strings only_copies;  // Absolute paths.
  Strings ignored;      // Paths in the work tree, of which the lane's versions are kept.
  Strings overwritten;  // Ignored paths that were not undone, of which the baseline has the old versions.
};
Result<UnpatchedWork> unpatched_work(const registry::LaneFolder& lane);

}  // namespace lanekeep::transfer
