// The user's own stdin, stdout, stderr and terminal, while a command has the use of them.
#pragma once

#include <termios.h>

#include <optional>

#include "common/wire/channel.hpp"
#include "common/wire/plan.hpp"

namespace lanekeep::run {

struct StreamChoice {
  std::array<int, 3> fds{0, 1, 2};  // What the command's stdin, stdout and stderr are relayed from and to.
  bool allow_terminal = true;       // False: pipes, even where those are a terminal.
};

class HostStreams {
 public:
  explicit HostStreams(const StreamChoice& choice);
  HostStreams(const HostStreams&) = delete;
  HostStreams& operator=(const HostStreams&) = delete;
  ~HostStreams() { release_terminal(); }

  // Says in the plan which streams are a terminal.
  void describe(wire::Plan& plan) const;
  void attach(wire::Channel& channel) const;
  // The stream has ended and all of it is written, so its reader should see the end too.
  void close_output() const;

  // Makes the terminal raw, if the command is to have all of it and this job is in the foreground.
  void claim_terminal();
  void release_terminal();
  [[nodiscard]] bool is_raw() const { return saved_.has_value(); }

  // Reading the terminal from the background would stop this process.
  [[nodiscard]] bool in_background() const;
  [[nodiscard]] std::optional<wire::TerminalSize> size() const;

 private:
  [[nodiscard]] bool errors_join_output() const;

  std::array<int, 3> fds_;
  std::array<bool, 3> is_terminal_{};
  std::optional<termios> saved_;
};

}  // namespace lanekeep::run
