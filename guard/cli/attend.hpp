#pragma once

#include "guard/guard.hpp"

namespace lanekeep::guard {

// Starts the command and stands in for it until it ends: signals, the terminal, Ctrl-Z and `fg`.
Result<wire::Outcome> attend(Guarded& lane, const std::optional<wire::Terminal>& terminal);

}  // namespace lanekeep::guard
