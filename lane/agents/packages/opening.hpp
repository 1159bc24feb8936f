// Gives a lane access to package registries.
#pragma once

#include "broker/setting.hpp"
#include "lane/run/task.hpp"

namespace lanekeep::agents {

// Opens each registry that the task's policy names, to the command or to its setup, and keeps their caches.
Result<> open_registries(const broker::Setting& host, run::Task& task);

}  // namespace lanekeep::agents
