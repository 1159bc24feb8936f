// A lane's terminal, where the operator's own can leave and another can come.
//
// Whoever is attached lends this process the terminal's descriptors, and then only waits: keys and output
// take the same way as in a lane that never detached.
#pragma once

#include <functional>

#include "common/terminal/user_terminal.hpp"
#include "common/wire/channel.hpp"
#include "lane/relay/detach_keys.hpp"
#include "lane/relay/screen.hpp"

namespace lanekeep::run {

// When the terminal at which a lane was started leaves it. A later one leaves by the keys, or by being lost.
enum class Detaching { kNever, kByKeys, kByKeysOrLoss, kAtOnce };

// A `lane attach`. It sends a byte when its window has changed, and is sent kDetachedByte if it is let go
// while the command still runs.
struct Attachment {
  UniqueFd client;
  UniqueFd keyboard;
  UniqueFd screen;
};
inline constexpr char kDetachedByte = 'd';

class Detachable {
 public:
  // `terminal` is the operator's, and is replaced from here. `starter` ends when the process that the
  // operator started does; it is not owned.
  Detachable(std::optional<UserTerminal>& terminal, Detaching detaching, int starter);
  Detachable(const Detachable&) = delete;
  ~Detachable();

  // The command's pty has been made with this size. Its output must come to `show`.
  Result<> start(wire::Channel& channel, const wire::TerminalSize& size, UniqueFd pty);
  // Where there is a `pty`, its output comes from here and not from the channel. It never blocks.
  std::string_view read_pty(std::span<char> buffer);
  Result<> show(std::string_view output);
  // What has been typed for the lane, or answered for a terminal that is not there.
  std::string read_keys();
  void resize();

  // Adds four descriptors, of which the first is for `read_pty`. Returns how soon `read_keys` is to be called
  // in any case; -1 is never.
  int watch(std::vector<pollfd>& watched) const;
  void serve(std::span<const pollfd> polled);
  [[nodiscard]] bool has_unwritten_output() const { return !unwritten_.empty(); }

  [[nodiscard]] bool is_attached() const { return attached_; }
  // Whether a hang-up is only the loss of a terminal, and not for the command. It then detaches.
  bool take_hang_up();
  void detach();
  // Whoever was attached is detached first.
  void attach(Attachment attachment);
  std::function<void()> on_detach;

  // Shows a line in the window's title and as a notification, and so leaves the screen as it is.
  void announce(std::string_view text);

 private:
  [[nodiscard]] bool outlives_terminal() const { return detaching_ != Detaching::kByKeys; }
  void flush();
  void restore_title();
  void force_redraw();

  std::optional<UserTerminal>& terminal_;
  Detaching detaching_;
  int starter_;
  wire::Channel* channel_ = nullptr;
  UniqueFd pty_;
  bool attached_;
  Attachment attachment_;  // Of the first terminal, it has only the screen.
  DetachKeys keys_;
  Screen screen_;
  wire::TerminalSize size_;
  std::optional<DetachKeys::Clock::time_point> true_size_due_;
  std::string unwritten_;
  std::string announcement_;  // Waits for a terminal, and for a gap in the output.
  bool title_saved_ = false;
};

// The same terminal with flags of its own, so that writing to it need not block. Failing that, a copy of
// `fd`.
UniqueFd reopen_terminal(int fd);

}  // namespace lanekeep::run
