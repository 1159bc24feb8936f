// Whose turn it is, when there may be only so many VMs.
#pragma once

#include "vmctl/entry.hpp"

namespace lanekeep::vm {

struct Turn {
  enum class Step {
    kWait,
    kBoot,
    kTake,   // The warm VM `other`, which is what was asked for.
    kEvict,  // The warm VM `other`, which is not, and is in the way.
  };
  Step step = Step::kWait;
  std::string other;
};

// The next step for `waiter`, which is among `vms`, oldest first. Tasks are served in order of arrival.
Turn turn_of(const Entry& waiter, const std::vector<Entry>& vms, std::uint64_t most_vms, Moment moment);

// Whether another VM should be booted for the pool. A task that waits comes first.
bool has_room_to_warm(const Pool& pool, const std::vector<Entry>& vms, std::uint64_t most_vms);

bool is_spare(const Entry& entry);

}  // namespace lanekeep::vm
