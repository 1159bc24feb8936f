// Turns `--agent` and `--allow-registry` into a task's keys, network, variables and files.
//
// lane/agents/ gives a lane what an agent or a package manager needs. It trusts the installed presets and
// the operator's own settings, and any other preset only once it is approved.
#pragma once

#include "lane/agents/preset.hpp"
#include "lane/policy/approved.hpp"
#include "lane/run/task.hpp"

namespace lanekeep::agents {

// Call it once, when the policy is approved. A preset file of the operator's own needs approval in turn.
enum class Keys { kNeeded, kNone };
Result<> equip(registry::Registry& registry, run::Task& task, Keys keys = Keys::kNeeded);

Result<Preset> built_in_preset(const std::string& name);

// A policy or a preset, whichever the file holds, in the form that `lane approve plan` records.
Result<policy::PolicyFile> read_for_approval(const std::string& path, const std::string& worktree);

}  // namespace lanekeep::agents
