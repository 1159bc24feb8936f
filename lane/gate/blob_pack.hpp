// Gives the gate's git many files at once, as one pack. Left to itself, git would write each to a file of its
// own, which is most of the cost of a large commit.
#pragma once

#include "evidence/git/hash.hpp"
#include "lane/gate/git.hpp"

namespace lanekeep::gate {

// Adds the bytes of `paths` in `folder` to the new objects. This decides nothing: git still reads, converts
// and hashes each file, and only finds that it has the result. A blob that no commit names is never kept.
Result<> pack_blobs(const Git& git, evidence::HashKind hash, const std::string& folder, const Strings& paths);

}  // namespace lanekeep::gate
