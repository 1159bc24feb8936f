// The only writes to the operator's index and refs, and clearing away what they leave if they are cut short.
#pragma once

#include <ctime>

#include "lane/gate/commit_gate.hpp"

namespace lanekeep::gate {

// Moves the target to `commit`, if it is still where the gate saw it. Where it is checked out, the committed
// paths are first replaced in the index. The caller then calls `clear_after_move`, unless this succeeds.
Result<> move_branch(const Git& git, const Target& target, const std::string& commit,
                     const std::string& subject);

// Removes each lock that can be shown to be from that move, which began at `began`. No other is touched.
Result<> clear_after_move(const git::Repository& repository, const Target& target, const std::string& commit,
                          std::time_t began);

}  // namespace lanekeep::gate
