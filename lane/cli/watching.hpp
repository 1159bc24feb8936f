// The operator's side of a run: its events in words, and the lane's requests as questions at the terminal.
#pragma once

#include <chrono>

#include "lane/run/events.hpp"
#include "lane/run/requests.hpp"

namespace lanekeep::cli {

// A listener that says, on stderr, what the operator should know.
Result<> show_event(const run::Event& event);

class TerminalAsker final : public run::Asker {
 public:
  [[nodiscard]] bool can_ask() const override;
  std::optional<registry::Decision> ask(const registry::Approval& request,
                                        run::HostStreams& streams) override;
  [[nodiscard]] bool is_asking() const override { return asking_; }
  void stop_asking(Why why) override;

 private:
  std::chrono::steady_clock::time_point stale_until_;
  bool asking_ = false;
};

}  // namespace lanekeep::cli
