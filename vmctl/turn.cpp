#include "vmctl/turn.hpp"

#include <algorithm>

namespace lanekeep::vm {
namespace {

// A warm VM this close to its end could be ended before its new lease is read.
constexpr std::chrono::seconds kLeastLifeToTake{2};

bool is_waiting(const Entry& entry) { return entry.state == State::kWaiting; }

}  // namespace

bool is_spare(const Entry& entry) { return entry.state == State::kWarm || entry.state == State::kWarming; }

Turn turn_of(const Entry& waiter, const std::vector<Entry>& vms, std::uint64_t most_vms, Moment moment) {
  const auto first = std::ranges::find_if(vms, is_waiting);
  if (first == vms.end() || first->name != waiter.name) return {};
  const auto suits = [&](const Entry& entry) {
    return entry.image_digest == waiter.image_digest && entry.wanted == waiter.wanted;
  };
  for (const auto& entry : vms) {
    if (entry.state == State::kWarm && suits(entry) && entry.lease.deadline - moment > kLeastLifeToTake) {
      return {Turn::Step::kTake, entry.name};
    }
  }
  const std::uint64_t existing = vms.size() - std::ranges::count_if(vms, is_waiting);
  if (existing < most_vms) return {Turn::Step::kBoot};
  for (const auto& entry : vms) {
    if (is_spare(entry) && !suits(entry)) return {Turn::Step::kEvict, entry.name};
  }
  return {};
}

bool has_room_to_warm(const Pool& pool, const std::vector<Entry>& vms, std::uint64_t most_vms) {
  const std::uint64_t spare = std::ranges::count_if(vms, is_spare);
  return spare < pool.count && vms.size() < most_vms && std::ranges::none_of(vms, is_waiting);
}

}  // namespace lanekeep::vm
