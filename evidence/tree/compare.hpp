// What differs from a snapshot.
#pragma once

#include "evidence/findings.hpp"
#include "evidence/tree/snapshot.hpp"

namespace lanekeep::evidence {

// The work tree and its repositories as they are now.
Result<Findings> compare_worktree(const Snapshot& before, const CompareOptions& options);

// The files under `root`, which the snapshot describes. Git plays no part.
Result<Findings> compare_files(const Snapshot& before, const std::string& root,
                               const CompareOptions& options);

// The snapshot less `deleted`, with what is under `root` on top.
Result<Findings> compare_overlay(const Snapshot& before, const std::string& root, const Strings& deleted,
                                 bool by_products);

}  // namespace lanekeep::evidence
