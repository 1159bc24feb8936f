// From a task to the plan that a supervisor is given.
#pragma once

#include "broker/broker.hpp"
#include "common/wire/plan.hpp"
#include "envscrub/redactor.hpp"
#include "lane/run/task.hpp"

namespace lanekeep::run {

// `environment` is the operator's. It is scrubbed here already, so that no credential leaves this process.
Result<wire::Plan> make_plan(const Task& task, const std::string& lane, Strings unseen,
                             const Environment& environment, const broker::Broker& broker);

// The policy's patterns, and every secret value that the host knows of.
envscrub::RedactionRules redaction_rules(const Task& task, const Environment& environment,
                                         const broker::Broker& broker);

}  // namespace lanekeep::run
