// Joins the lane's pty to the channel: its output and its needs go to the host, and keys come back.
#pragma once

#include "common/wire/channel.hpp"
#include "guard/lane_terminal.hpp"

namespace lanekeep::guest {

class TerminalLink {
 public:
  static Result<TerminalLink> make(wire::Channel& channel, UniqueFd master, const wire::Terminal& terminal);

  // In place of the channel's own step. It adds to `watched`.
  Result<> step(std::vector<pollfd>& watched);
  void resize(const wire::TerminalSize& size) const { pty_.resize(size); }

 private:
  TerminalLink(wire::Channel& channel, guard::LaneTerminal pty, UniqueFd keys, bool shared)
      : channel_(channel), pty_(std::move(pty)), keys_(std::move(keys)), shared_(shared) {}

  wire::Channel& channel_;
  guard::LaneTerminal pty_;
  UniqueFd keys_;  // A pipe from the channel.
  bool shared_;
  bool output_due_ = false;
  TerminalNeed told_ = TerminalNeed::kNothing;
};

}  // namespace lanekeep::guest
