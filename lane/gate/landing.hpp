// Puts a commit on its branch, so that no kill or failed write leaves git blocked or the work half landed.
//
//   1. What is about to happen is noted in the state folder, under `commits/`.
//   2. A process outside `lane`'s process group locks the index, replaces it, moves the ref and unlocks.
//      The index goes first: one that is ahead of the branch only has the work staged, while one that is
//      behind has its reverse staged, for the next `git commit` to commit.
//   3. The lane is completed in the registry and in its log, and the note is removed.
//
// A note that is still there is settled by the next `lane` command.
#pragma once

#include "lane/gate/commit_gate.hpp"

namespace lanekeep::gate {

// `commit` is in the repository already. `message_digest` tells a repeated command from a new one.
struct Landing {
  std::string commit;
  std::string subject;
  std::string message_digest;
};

// The error says whether the commit was made.
Result<> land(registry::Registry& registry, const Candidate& candidate, const Landing& landing);

// Waits for a commit that is under way. Of one that was cut short, removes the locks, and completes the lane
// if the branch had moved.
Result<> settle_commits();

}  // namespace lanekeep::gate
