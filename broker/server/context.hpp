// What all of one broker's connections share. It lasts as long as the process.
#pragma once

#include <atomic>

#include "broker/egress.hpp"
#include "broker/server/amendments.hpp"
#include "broker/server/approvals.hpp"
#include "broker/server/meter.hpp"

namespace lanekeep::broker {

// Whose traffic a connection carries, and so where it may lead.
struct Party {
  Egress egress;
  const Secret* secret = nullptr;  // Null for the lane itself.
};

struct BrokeredKey {
  Party party;
  Url upstream;
  std::string key;
  Strings spellings;
};

struct ServedRegistry {
  Url url;
  std::string authorization;
  Strings spellings;
};

struct Context {
  Context(Setting given, EventLog& log)
      : setting(std::move(given)), events(log), approvals(log), meter(log, setting.max_tokens) {}

  const Setting setting;
  EventLog& events;
  Approvals approvals;
  Meter meter;
  Party lane;
  Amendments amendments;
  std::map<const Secret*, Party> commands;
  std::map<std::uint16_t, BrokeredKey> brokered;  // By the port in the lane.
  std::vector<ServedRegistry> registries;         // The longest URL first.
  ssl_ctx_st* identity = nullptr;                 // For those that are https, and for narrowed destinations.

  std::atomic<int> open_connections{0};
  std::atomic<int> open_commands{0};
  std::atomic<std::size_t> held_bytes{0};  // Of requests that are screened.
};

// One of a limited number of places, held for this object's life.
class Seat {
 public:
  Seat(std::atomic<int>& taken, int limit) : taken_(++taken <= limit ? &taken : nullptr) {
    if (taken_ == nullptr) --taken;
  }
  Seat(Seat&& other) noexcept : taken_(std::exchange(other.taken_, nullptr)) {}
  Seat& operator=(Seat&&) = delete;
  ~Seat() {
    if (taken_ != nullptr) --*taken_;
  }
  explicit operator bool() const { return taken_ != nullptr; }

 private:
  std::atomic<int>* taken_;
};

}  // namespace lanekeep::broker
