// What the diagnostic log says of a run, and what it must keep quiet about.
#pragma once

#include "envscrub/redactor.hpp"
#include "lane/run/events.hpp"

namespace lanekeep::run {

// Starts the log if it is asked for, with the secrets of the operator's environment masked.
Result<> start_debug_log();
// Masks these too.
Result<> keep_out_of_debug_log(const envscrub::RedactionRules& rules);
// The command's own output is left out.
void log_for_debugging(const Event& event);

}  // namespace lanekeep::run
