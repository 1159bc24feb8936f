// What a lane is given besides its work tree: its HOME, the brief, the card, the shim and the guest tools.
#pragma once

#include "common/sys/folder.hpp"
#include "common/wire/plan.hpp"
#include "guard/guard.hpp"

namespace lanekeep::guest {

struct SandboxSetup {
  TempFolder folder;        // All that does not outlast the command.
  UniqueFd refusals;        // The datagram socket that the shim reports to.
  guard::Request request;   // Complete but for its streams.
  wire::Contract contract;  // What this adds to the guard's.
};

Result<SandboxSetup> set_up_sandbox(const wire::Plan& plan);

}  // namespace lanekeep::guest
