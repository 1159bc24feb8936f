// Each way in which one repository's git boundary was crossed.
#pragma once

#include "evidence/findings.hpp"
#include "evidence/git/state.hpp"

namespace lanekeep::evidence {

// Reads the repository as it is now, and adds reasons and notes. `root` is "" for the outermost one.
Result<> check_boundary(const git::Repository& outermost, const Checkout& checkout, const GitState& before,
                        std::string_view root, const CompareOptions& options, Findings& findings);

// A reason that concerns the repository at `root`.
std::string reason_in(std::string_view root, std::string_view reason);

}  // namespace lanekeep::evidence
