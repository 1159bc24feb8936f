// Whether a lane may start, and its entry in the registry if so.
#pragma once

#include "vmctl/registry/registry.hpp"
#include "vmctl/run/task.hpp"

namespace lanekeep::run {

struct Admitted {
  registry::Lane lane;
  registry::Lease lease;
};

// Where another lane is in the way, `conflict` gets that lane's name.
Result<Admitted> admit(registry::Registry& registry, const Task& task, std::string& conflict);

// Why `lane` cannot run beside `holder`, if it cannot.
Result<> check_beside(const registry::Lane& lane, const registry::Lane& holder);

}  // namespace lanekeep::run
