// What a lane's terminal shows, kept so that another terminal can be made to show the same.
// Output only gathers here until there is much of it, or it is needed. Then an emulator is started.
#pragma once

#include <poll.h>

#include <optional>

#include "common/sys/spawn.hpp"
#include "common/sys/unique_fd.hpp"
#include "common/wire/frame.hpp"
#include "common/wire/plan.hpp"
#include "lane/relay/screen_modes.hpp"

namespace lanekeep::run {

class Screen {
 public:
  enum class Seen { kByTerminal, kByNobody };

  void add(std::string_view output, Seen seen);
  void resize(const wire::TerminalSize& size);
  [[nodiscard]] const ScreenModes& modes() const { return modes_; }

  // Call `exchange` when this is ready.
  [[nodiscard]] pollfd wait() const;
  void exchange();
  // The answers to queries that no terminal saw, such as for the cursor's place. Programs wait for them.
  std::string take_answers() { return std::exchange(answers_, {}); }

  // What makes a terminal show this screen, in these modes. Nothing where there is no emulator.
  std::optional<std::string> picture();
  // The last of the output, to replay in place of that.
  [[nodiscard]] std::string_view recent() const;

 private:
  void send_backlog();
  void stop_emulator();

  ScreenModes modes_;
  std::string recent_;
  std::uint32_t size_ = 0;
  std::string backlog_;  // Whole frames.
  std::string sending_;
  bool is_due_ = false;  // The backlog is to be sent as soon as it can be.
  std::string received_;
  std::string answers_;
  std::optional<std::string> picture_;
  std::optional<Child> emulator_;
  UniqueFd socket_;
  int starts_left_ = 3;
};

}  // namespace lanekeep::run
