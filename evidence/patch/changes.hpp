// A whole change set as a patch.
#pragma once

#include "evidence/findings.hpp"
#include "evidence/tree/originals.hpp"

namespace lanekeep::evidence {

// See Baseline::write_patch.
Result<> write_changes(const std::vector<Change>& changes, Originals& originals, const std::string& root,
                       HashKind hash, int fd);

}  // namespace lanekeep::evidence
