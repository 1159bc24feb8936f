// Counts what a lane asks of its model: the turns, and the tokens.
#pragma once

#include <set>

#include "broker/server/events.hpp"
#include "broker/server/usage.hpp"

namespace lanekeep::broker {

class Meter {
 public:
  // A `budget` of 0 is none.
  Meter(EventLog& events, std::uint64_t budget) : events_(events), budget_(budget) {}

  // Fails once the budget is spent.
  Result<> admit();
  // Tells `lane`, and waits while that takes a checkpoint. Returns the request's number.
  std::uint64_t begin_turn();
  void release(std::uint64_t request);
  // `request` is 0 for a side call.
  void add(std::uint64_t request, const Usage& usage);

 private:
  EventLog& events_;
  const std::uint64_t budget_;
  std::mutex mutex_;
  std::condition_variable released_;
  std::set<std::uint64_t> waiting_;
  std::uint64_t last_request_ = 0;
  std::uint64_t spent_ = 0;
  bool has_refused_ = false;
};

}  // namespace lanekeep::broker
