// The part of Fleet that keeps VMs warm.
#include <poll.h>

#include <algorithm>

#include "common/host/interruption.hpp"
#include "vmctl/fleet.hpp"
#include "vmctl/turn.hpp"

namespace lanekeep::vm {

Result<> Fleet::set_pool(const Pool& pool, const std::string& image_digest) const {
  if (pool.count == 0 && !Ledger::exists(state_folder_)) return {};
  TRY(TRY(Ledger::open(state_folder_)).save(pool));
  std::uint64_t kept = 0;
  for (const auto& entry : TRY(list()).sound) {
    const bool suits = entry.image_digest == image_digest && entry.wanted == pool.wanted;
    if (is_spare(entry) && (!suits || ++kept > pool.count)) TRY(close_if(entry.name, is_spare));
  }
  return {};
}

Result<> Fleet::fill_pool() const {
  while (Ledger::exists(state_folder_)) {
    const auto wanted_pool = TRY(TRY(Ledger::open(state_folder_)).pool());
    if (wanted_pool.count == 0) break;
    const auto design = TRY(blueprint(wanted_pool.image, wanted_pool.wanted));
    auto entry = TRY(new_entry(design, State::kWarming));
    {
      auto ledger = TRY(Ledger::open(state_folder_));
      if (!has_room_to_warm(TRY(ledger.pool()), TRY(ledger.entries()).sound, settings_.most_vms)) break;
      TRY(ledger.save(entry));
    }
    notify_({concat("warming the VM ", entry.name, " (", describe(entry.size), ')'), Tone::kQuiet});
    TRY(boot_as(entry, design, State::kWarm, {.lifetime = wanted_pool.idle_time}));
  }
  return {};
}

Result<std::vector<Entry>> Fleet::await_pool() const {
  for (;; ::poll(nullptr, 0, kTurnTickMilliseconds)) {
    TRY(interruption::check());
    auto spare = TRY(list()).sound;
    std::erase_if(spare,
                  [](const Entry& entry) { return !is_spare(entry) || !reason_to_reap(entry).empty(); });
    if (std::ranges::count(spare, State::kWarming, &Entry::state) == 0) return spare;
  }
}

void Fleet::refill_later() const {
  const auto wanted_pool =
      Ledger::open(state_folder_).and_then([](const Ledger& ledger) { return ledger.pool(); });
  if (!wanted_pool || wanted_pool->count == 0) return;
  withhold_inherited_descriptors();
  auto filler = spawn({.argv = {install_.bin("lane"), "vm", "warm", "--refill"},
                       .streams = {-1, -1, -1},
                       .new_session = true});
  if (filler) filler->release();
}

}  // namespace lanekeep::vm
