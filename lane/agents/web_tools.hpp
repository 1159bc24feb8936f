// The model makers' own web tools, which a preset leaves off unless the operator allows them.
#pragma once

#include "lane/agents/preset.hpp"
#include "lane/run/task.hpp"

namespace lanekeep::agents {

// Unless the task's policy allows them: tells the agent not to use them, and the broker to refuse them. The
// task already has the preset's keys and files.
void set_web_tools(const Preset& preset, run::Task& task);

}  // namespace lanekeep::agents
