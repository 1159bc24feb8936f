// Subscriptions. docs/how-to/subscriptions.md gives the makers' terms, which decide who may hold what.
#pragma once

#include "lane/agents/own/own_agent.hpp"

namespace lanekeep::agents {

// Has the installed Codex sign in once more, apart from the operator's own sign-in, and keeps that for the
// broker. `arguments` go to `codex login`.
Result<> sign_in_to_codex(const std::string& state_folder, const Strings& arguments);
// False if there was none.
Result<bool> forget_sign_in(const std::string& state_folder, const std::string& agent);

// Gives the task that sign-in as its brokered key. False if there is none.
bool use_codex_sign_in(const std::string& state_folder, run::Task& task);

// Lets Claude Code sign in by itself, and keep its own token. Nothing of lanekeep's reads or passes that on.
Result<> let_claude_sign_in(run::Task& task, Brought& brought);

}  // namespace lanekeep::agents
