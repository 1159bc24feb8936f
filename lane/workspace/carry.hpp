// The ignored files, such as dependencies, that a policy's `carry` brings from the operator's work tree.
#pragma once

#include "evidence/baseline.hpp"

namespace lanekeep::workspace {

// Those of `wanted` that the work tree `from` has. Each must be ignored, since all else gets to a lane by
// itself, and is judged.
Result<Strings> paths_to_carry(const std::string& from, const Strings& wanted,
                               const evidence::Baseline& baseline);

// Copies them to the work tree `to`, by reflink where the file system can.
Result<> carry_over(const std::string& from, const std::string& to, const Strings& paths);

}  // namespace lanekeep::workspace
