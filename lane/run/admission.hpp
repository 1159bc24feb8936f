// Whether a lane may start, and its entry in the registry if so.
#pragma once

#include "lane/registry/registry.hpp"
#include "lane/run/task.hpp"

namespace lanekeep::run {

enum class BaselineChoice { kNew, kKeep };

struct Admitted {
  registry::Lane lane;
  registry::Lease lease;
  std::optional<registry::Lane> before;  // For a follow-up: the lane as it was.
  BaselineChoice baseline = BaselineChoice::kNew;
};

// Where another lane is in the way, `conflict` gets that lane's name.
Result<Admitted> admit(registry::Registry& registry, const Task& task, std::string& conflict);

// The same for a follow-up to `lane`, which has ended.
Result<Admitted> readmit(registry::Registry& registry, const registry::Lane& lane, BaselineChoice baseline,
                         std::string& conflict);

// Undoes `readmit`, keeping what `now` has added to the audit log.
void put_back(registry::Registry& registry, registry::Lane before, const registry::Lane& now);

// Needs no registry, so that a bad place for the state is refused before anything is made there.
Result<> check_folders(const std::string& state_folder, const Task& task);

// Why `lane` cannot run beside `holder`, if it cannot.
Result<> check_beside(const registry::Lane& lane, const registry::Lane& holder);

}  // namespace lanekeep::run
