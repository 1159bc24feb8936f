// The part of Fleet that keeps VMs warm.
#include <poll.h>

#include <algorithm>

#include "common/host/console.hpp"
#include "common/host/interruption.hpp"
#include "vmctl/fleet.hpp"
#include "vmctl/turn.hpp"

namespace lanekeep::vm {

Result<> Fleet::set_pool(const Pool& pool, const std::string& image_digest) const {
  if (pool.count == 0 && !Ledger::exists(state_folder_)) return {};
  TRY(TRY(Ledger::open(state_folder_)).save(pool));
  std::uint64_t kept = 0;
  for (const auto& record : TRY(list()).records) {
    const bool suits = record.image_digest == image_digest && record.wanted == pool.wanted;
    if (is_spare(record) && (!suits || ++kept > pool.count)) TRY(close_if(record.name, is_spare));
  }
  return {};
}

Result<> Fleet::fill_pool() const {
  while (Ledger::exists(state_folder_)) {
    const auto wish = TRY(TRY(Ledger::open(state_folder_)).pool());
    if (wish.count == 0) break;
    const auto plan = TRY(blueprint(wish.image, wish.wanted));
    auto record = TRY(new_record(plan, State::kWarming));
    {
      auto ledger = TRY(Ledger::open(state_folder_));
      if (!has_room_to_warm(TRY(ledger.pool()), TRY(ledger.entries()).records, settings_.most_vms)) break;
      TRY(ledger.save(record));
    }
    console::say(concat("warming the VM ", record.name, " (", describe(record.size), ')'),
                 console::Tone::kQuiet);
    TRY(boot_as(record, plan, State::kWarm, {.lifetime = wish.idle_time}));
  }
  return {};
}

Result<std::vector<Record>> Fleet::await_pool() const {
  for (;; ::poll(nullptr, 0, kTurnTickMilliseconds)) {
    TRY(interruption::check());
    auto spare = TRY(list()).records;
    std::erase_if(spare,
                  [](const Record& record) { return !is_spare(record) || !reason_to_reap(record).empty(); });
    if (std::ranges::count(spare, State::kWarming, &Record::state) == 0) return spare;
  }
}

void Fleet::refill_later() const {
  const auto wish = Ledger::open(state_folder_).and_then([](const Ledger& ledger) { return ledger.pool(); });
  if (!wish || wish->count == 0) return;
  withhold_inherited_descriptors();
  auto filler = spawn({.argv = {install_.bin("lane"), "vm", "warm", "--refill"},
                       .streams = {-1, -1, -1},
                       .new_session = true});
  if (filler) filler->release();
}

}  // namespace lanekeep::vm
