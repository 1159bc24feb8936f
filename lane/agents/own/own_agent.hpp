// The operator's agent as they have set it up: its settings, its servers and its sign-in.
//
// lane/agents/own/ only ever reads the operator's settings, and trusts them unless a lane could have written
// them. What it gives a lane has no credential in it, but for Claude Code's own sign-in.
#pragma once

#include "lane/registry/registry.hpp"
#include "lane/run/task.hpp"

namespace lanekeep::agents {

struct Manner {
  bool asks = false;       // The agent's own permission questions stay on.
  bool continues = false;  // It takes up its last conversation.
};

struct Brought {
  std::string account;  // How the model is paid for, as in "your API key".
  Strings servers;      // The remote MCP servers, each a way out of the lane.
  Strings left_out;     // What could not be brought, and why.
  Strings advice;       // What the operator has to do next.
};

// Their presets have the same names, and so have their programs.
Strings own_agents();

// In place of `equip`, for a task whose policy names one of those, and whose command is the operator's
// arguments for it.
Result<Brought> equip_own_agent(registry::Registry& registry, run::Task& task, Manner manner);

}  // namespace lanekeep::agents
