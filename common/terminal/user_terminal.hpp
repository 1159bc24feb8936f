// The user's terminal, while a command runs on a pty of its own. POSIX only.
//
// A command whose stdin and stdout are both the terminal has all of it. Otherwise the terminal is *shared*
// with the rest of a pipeline: it keeps its modes, and its keys are left alone, until the lane needs
// them.
//
// common/terminal/ lends the user's terminal to a command and takes it back. A lane may say what it needs of
// the terminal, but never gets its descriptor.
#pragma once

#include <termios.h>

#include <array>
#include <chrono>
#include <optional>

#include "common/sys/unique_fd.hpp"
#include "common/terminal/need.hpp"
#include "common/wire/plan.hpp"

namespace lanekeep {

class UserTerminal {
 public:
  // `streams` are the command's stdin, stdout and stderr. Any of them may be a terminal.
  explicit UserTerminal(const std::array<int, 3>& streams);
  UserTerminal(const UserTerminal&) = delete;
  ~UserTerminal() { release(); }

  [[nodiscard]] bool is_stream(int stream) const { return is_terminal_.at(stream); }
  // The pty that the command should get; nothing if no stream is a terminal.
  [[nodiscard]] std::optional<wire::Terminal> describe() const;
  // Where that pty's output goes.
  [[nodiscard]] int screen() const { return screen_; }

  void follow(TerminalNeed need);
  // Sets the modes that the lane needs now, if this job is in the foreground. `release` puts the user's back.
  void claim();
  void release();
  [[nodiscard]] bool is_raw() const { return saved_.has_value(); }

  // Whether `read_keys` has found that a terminal which was the command's stdin is no more.
  [[nodiscard]] bool is_gone() const { return is_terminal_[0] && keyboard_ < 0; }

  // Call `read_keys` once `fd` is readable, or the time has passed. Either may be -1.
  struct Wait {
    int fd = -1;
    int milliseconds = -1;
  };
  [[nodiscard]] Wait wait() const;
  // What has been typed for the lane. It never blocks.
  std::string read_keys();

  // Stops this process as Ctrl-Z would, and returns once the user's shell has resumed it. Where there is no
  // shell to do that, it returns at once.
  void stop_job();

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] bool is_shared() const { return !is_terminal_[0] || !is_terminal_[1]; }
  [[nodiscard]] bool in_background() const;
  [[nodiscard]] bool is_listening() const;
  bool has_unclaimed_line();

  std::array<bool, 3> is_terminal_{};
  int screen_ = -1;
  int keyboard_ = -1;
  UniqueFd controlling_;  // The keyboard again, in a way that does not block.
  TerminalNeed need_ = TerminalNeed::kNothing;
  std::optional<termios> saved_;
  std::optional<Clock::time_point> unread_since_;
  bool stop_typed_ = false;
};

}  // namespace lanekeep
