// The check without a snapshot: the lane is taken to have started from a clean checkout of HEAD.
#pragma once

#include "common/git/repository.hpp"
#include "evidence/findings.hpp"

namespace lanekeep::evidence {

// What --before-state gives. An empty id is an unborn HEAD, and an empty ref a detached one.
struct ExpectedHead {
  std::optional<std::string> id;
  std::optional<std::string> ref;
};

Result<Findings> compare_with_index(const git::Repository& repository, const ExpectedHead& expected,
                                    const CompareOptions& options);

}  // namespace lanekeep::evidence
