// lane-guard as a foreground job of the shell.
#pragma once

#include "common/terminal/user_terminal.hpp"
#include "guard/guard.hpp"

namespace lanekeep::guard {

// Starts the command, and stands in for it until it ends: signals, the terminal, Ctrl-Z.
Result<wire::Outcome> run_in_foreground(Guarded& lane, UserTerminal& user);

}  // namespace lanekeep::guard
