// Tells whether a lane made the tests pass by weakening them, and whether its own tests prove anything. It
// crosses the two versions: the old tests with the new code, and the new tests with the old code.
#pragma once

#include "lane/gate/commit_gate.hpp"
#include "lane/policy/policy.hpp"

namespace lanekeep::gate {

inline constexpr Condition kOldTests{"old_tests", "the tests from before the lane pass on its code"};
inline constexpr Condition kNewTests{"new_tests", "its own tests are tried on the old code"};

// Adds both rows to the checklist of a candidate on which the policy's tests have passed. `before` is the
// candidate's tree without the lane's work. `acceptance` is the operator's reason, if they gave one.
void judge_tests(registry::Registry& registry, Candidate& candidate, const policy::Policy& policy,
                 const Result<std::string>& before, const std::string& acceptance);

}  // namespace lanekeep::gate
