// From the flags of `lane vm exec` to a run, with the plan that the guest is given.
#pragma once

#include "lane/cli/command.hpp"
#include "lane/run/run.hpp"

namespace lanekeep::vm {

// Checks the policy's approval and resolves its keys, as `lane run` does. Nothing runs in the guest yet.
Result<run::Run> prepare_exec(const cli::Arguments& arguments, const run::StreamChoice& streams);

}  // namespace lanekeep::vm
