// From the flags of `lane vm exec` to the plan that the guest is given.
#pragma once

#include "broker/broker.hpp"
#include "common/wire/plan.hpp"
#include "lane/cli/command.hpp"

namespace lanekeep::vm {

struct ExecPlan {
  wire::Plan plan;
  std::unique_ptr<broker::Broker> broker;  // Null unless the plan is guarded.
};

// Checks the policy's approval and resolves its keys, as `lane run` does. Nothing runs in the guest yet.
Result<ExecPlan> plan_exec(const cli::Arguments& arguments);

}  // namespace lanekeep::vm
