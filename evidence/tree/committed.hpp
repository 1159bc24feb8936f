// What has been committed since a snapshot, by a commit, a pull or a switch of branches.
#pragma once

#include "evidence/baseline.hpp"
#include "evidence/tree/originals.hpp"

namespace lanekeep::evidence {

// See Baseline::committed_since.
Result<CommittedFiles> find_committed(const Snapshot& snapshot, Originals& originals, const Strings& paths,
                                      const OwnCommit& own);

Result<> read_committed(const Snapshot& snapshot, const CommittedFile& file, const Sink& sink);

}  // namespace lanekeep::evidence
