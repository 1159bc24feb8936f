// What a plan needs on any machine that shares no file with the host.
#pragma once

#include "common/wire/plan.hpp"

namespace lanekeep::machine {

// Moves the plan to `worktree` there. Its variables become `base`, TERM and those that the policy keeps. A
// kept pattern replaces none in `base`, and sets none of `machines_own`.
void fit_for_another_machine(wire::Plan& plan, const std::string& worktree, Environment base,
                             const Strings& machines_own = {});

// A machine lives for one time limit, `whole`, so its commands share that: none may be running when it ends.
// `asked` is the command's own limit, or 0.
std::chrono::milliseconds time_left(std::chrono::milliseconds asked, std::chrono::milliseconds whole,
                                    std::chrono::milliseconds used);

}  // namespace lanekeep::machine
