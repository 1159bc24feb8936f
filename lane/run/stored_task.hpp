// A lane's task, kept in its folder for what comes later: a follow-up, an amendment, the gate.
#pragma once

#include "lane/registry/registry.hpp"
#include "lane/run/task.hpp"

namespace lanekeep::run {

Result<> store_task(const registry::Lane& lane, const Task& task);

// Without a command or home files, and owning what the registry now says.
Result<Task> stored_task(const registry::Lane& lane);

// Its policy as it was stored, which needs no work tree to be there still.
Result<policy::Policy> stored_policy(const registry::Lane& lane);

}  // namespace lanekeep::run
