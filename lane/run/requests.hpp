// A running lane's requests for a runtime approval, until each is answered or lapses.
#pragma once

#include <chrono>

#include <deque>

#include "lane/registry/approvals.hpp"
#include "lane/relay/host_streams.hpp"

namespace lanekeep::run {

class Requests {
 public:
  struct Settled {
    std::uint64_t number;
    registry::Approval approval;
  };

  Requests(registry::Registry& registry, std::string lane, Strings consequential_keys)
      : registry_(registry), lane_(std::move(lane)), consequential_keys_(std::move(consequential_keys)) {}

  // `effect` says exactly what would be done.
  Result<> add(std::uint64_t number, const std::string& key, const std::string& effect);
  Result<> lapse(std::uint64_t number);
  [[nodiscard]] bool empty() const { return waiting_.empty(); }

  // Asks at the terminal, where there is one, and returns a request that has been answered, there or by
  // `lane approve`. While a question is on the screen it waits a moment for the answer.
  Result<std::optional<Settled>> poll(HostStreams& streams);
  [[nodiscard]] bool is_asking() const { return asking_; }

 private:
  Result<> ask(const registry::Approval& request, HostStreams& streams);

  registry::Registry& registry_;
  std::string lane_;
  Strings consequential_keys_;  // A use of these is answered only by `lane approve`, with a rollback.
  std::deque<Settled> waiting_;
  std::chrono::steady_clock::time_point stale_until_;
  bool asking_ = false;  // About the first one.
};

}  // namespace lanekeep::run
