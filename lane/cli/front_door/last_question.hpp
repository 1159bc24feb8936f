// What becomes of a lane's work, at the press of one key.
#pragma once

#include "lane/registry/registry.hpp"

namespace lanekeep::cli {

// For a lane that has ended with changes, where the operator can be asked. Runs the policy's tests first.
// Each key does what the command of that name would, and one that fails leads back to the question.
Result<> ask_what_to_do(const std::string& lane_name);

}  // namespace lanekeep::cli
