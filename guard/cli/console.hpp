// Joins the user's terminal to the lane's, so that the command never holds the user's own.
#pragma once

#include <poll.h>
#include <termios.h>

#include <array>
#include <optional>
#include <string>

#include "common/sys/unique_fd.hpp"
#include "common/wire/plan.hpp"

namespace lanekeep::guard {

// Which of this process's streams are a terminal, and its size; nothing if none is.
std::optional<wire::Terminal> find_terminal();

class Console {
 public:
  Console(const wire::Terminal& terminal, UniqueFd master);
  Console(const Console&) = delete;
  ~Console() { suspend(); }

  // Takes the keyboard if this process is in the foreground; `suspend` gives it back.
  void resume();
  void suspend();
  void copy_size() const;

  [[nodiscard]] std::array<pollfd, 2> waits() const;
  void serve(const std::array<pollfd, 2>& ready);
  // Shows all that the lane has written so far.
  void drain();

 private:
  bool show_output();
  void read_keys();
  [[nodiscard]] bool is_foreground() const;

  wire::Terminal terminal_;
  UniqueFd master_;
  UniqueFd screen_;
  std::optional<termios> saved_;  // Set while the user's terminal is raw.
  std::string keys_;              // Read, and not yet taken by the lane.
  bool reading_ = false;
  bool lane_open_ = true;
};

}  // namespace lanekeep::guard
