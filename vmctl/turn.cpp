#include "vmctl/turn.hpp"

#include <algorithm>

namespace lanekeep::vm {
namespace {

// A warm VM this close to its end could be ended before its new lease is read.
constexpr std::chrono::seconds kLeastLifeToTake{2};

bool is_waiting(const Record& record) { return record.state == State::kWaiting; }

}  // namespace

bool is_spare(const Record& record) {
  return record.state == State::kWarm || record.state == State::kWarming;
}

Turn turn_of(const Record& waiter, const std::vector<Record>& records, std::uint64_t most_vms,
             Moment moment) {
  const auto first = std::ranges::find_if(records, is_waiting);
  if (first == records.end() || first->name != waiter.name) return {};
  const auto suits = [&](const Record& record) {
    return record.image_digest == waiter.image_digest && record.wanted == waiter.wanted;
  };
  for (const auto& record : records) {
    if (record.state == State::kWarm && suits(record) && record.lease.deadline - moment > kLeastLifeToTake) {
      return {Turn::Step::kTake, record.name};
    }
  }
  const std::uint64_t existing = records.size() - std::ranges::count_if(records, is_waiting);
  if (existing < most_vms) return {Turn::Step::kBoot};
  for (const auto& record : records) {
    if (is_spare(record) && !suits(record)) return {Turn::Step::kEvict, record.name};
  }
  return {};
}

bool has_room_to_warm(const Pool& pool, const std::vector<Record>& records, std::uint64_t most_vms) {
  const std::uint64_t spare = std::ranges::count_if(records, is_spare);
  return spare < pool.count && records.size() < most_vms && std::ranges::none_of(records, is_waiting);
}

}  // namespace lanekeep::vm
