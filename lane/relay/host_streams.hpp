// The user's own stdin, stdout, stderr and terminal, while a command has the use of them.
#pragma once

#include <memory>
#include "common/terminal/user_terminal.hpp"
#include "common/wire/channel.hpp"
#include "common/wire/plan.hpp"
#include "lane/relay/detachable.hpp"

namespace lanekeep::run {

struct StreamChoice {
  std::array<int, 3> fds{0, 1, 2};  // What the command's stdin, stdout and stderr are relayed from and to.
  bool allow_terminal = true;       // False: pipes, even where those are a terminal.
  // Other than kNever only in a process that can outlive the operator's `lane`, to which `starter` leads.
  Detaching detaching = Detaching::kNever;
  int starter = -1;
};

class HostStreams {
 public:
  explicit HostStreams(const StreamChoice& choice);

  // Says in the plan which streams are a terminal.
  void describe(wire::Plan& plan);
  // `pty` is the master side of the command's, if that was handed over.
  Result<> attach(wire::Channel& channel, const wire::Plan& plan, UniqueFd pty);
  // The stream has ended and all of it is written, so its reader should see the end too.
  void close_output();
  // Whether the command's output is `lane`'s own.
  [[nodiscard]] bool ends_in_stdout() const { return fds_[1] == STDOUT_FILENO; }

  // It is replaced, and never empty.
  UserTerminal& terminal() { return *terminal_; }
  // Null where the lane cannot be left.
  Detachable* detachable() { return detachable_.get(); }
  // Gives the terminal's keys to the channel. Call it again as the result says.
  UserTerminal::Wait pass_keys();
  void release_terminal() { terminal().release(); }

 private:
  [[nodiscard]] bool errors_join_output();

  std::array<int, 3> fds_;
  std::optional<UserTerminal> terminal_;
  std::unique_ptr<Detachable> detachable_;
  UniqueFd keys_;  // A pipe to the channel, or the pty itself.
  std::string unsent_keys_;
};

}  // namespace lanekeep::run
