#pragma once

#include "vmctl/broker/rules.hpp"
#include "vmctl/cli/command.hpp"

namespace lanekeep::cli {

Command explain_net_command();

// Prints the ruling on the destination in `arguments`, under `rules` and any --allow-net. 0 if it is allowed.
Result<int> explain_net(const Arguments& arguments, broker::Rules rules);

}  // namespace lanekeep::cli
