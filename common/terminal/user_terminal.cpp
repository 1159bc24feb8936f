#include "common/terminal/user_terminal.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>

#include <csignal>

namespace lanekeep {
namespace {

constexpr char kEndOfFileKey = '\x04';
// No signal tells a running job that it has come to the foreground, so it has to look.
constexpr int kForegroundLookMs = 200;
// Any other program that is waiting for a line takes it well within this.
constexpr std::chrono::milliseconds kOthersTurn{100};

bool is_readable(int fd) {
  pollfd wait{fd, POLLIN};
  return ::poll(&wait, 1, 0) > 0;
}

}  // namespace

UserTerminal::UserTerminal(const std::array<int, 3>& streams) {
  for (const int stream : {0, 2, 1}) {
    is_terminal_[stream] = ::isatty(streams[stream]) == 1;
    if (is_terminal_[stream]) screen_ = streams[stream];
  }
  if (screen_ < 0) return;
  if (!is_shared()) need_ = TerminalNeed::kKeysAndCursor;
  keyboard_ = is_terminal_[0] ? streams[0] : screen_;
  if (::tcgetpgrp(keyboard_) >= 0)
    controlling_.reset(::open("/dev/tty", O_RDWR | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  // Output may have been sent to another window, whose keys are not ours.
  if (!is_terminal_[0] && !controlling_) keyboard_ = -1;
}

std::optional<wire::Terminal> UserTerminal::describe() const {
  if (screen_ < 0) return std::nullopt;
  winsize size{};
  ::ioctl(screen_, TIOCGWINSZ, &size);
  return wire::Terminal{.size = {size.ws_row, size.ws_col},
                        .input = is_terminal_[0],
                        .output = is_terminal_[1],
                        .errors = is_terminal_[2],
                        .cooked_by_host = is_shared()};
}

void UserTerminal::follow(TerminalNeed need) {
  if (!is_shared() || need == need_) return;
  if (saved_ && need >= TerminalNeed::kKeys) {
    ::tcsetattr(keyboard_, TCSADRAIN, &*saved_);  // Still the lane's turn, so no key is dropped.
    saved_.reset();
  }
  release();
  need_ = need;
  unread_since_.reset();
  claim();
}

void UserTerminal::claim() {
  termios modes{};
  if (saved_ || need_ < TerminalNeed::kKeys || in_background() || ::tcgetattr(keyboard_, &modes) != 0) return;
  saved_ = modes;
  ::cfmakeraw(&modes);
  if (need_ == TerminalNeed::kKeys) modes.c_oflag = saved_->c_oflag;
  ::tcsetattr(keyboard_, TCSADRAIN, &modes);
}

void UserTerminal::release() {
  // Unread input is dropped: it may be the terminal's answer to a query from the lane, and the next
  // reader would be the user's shell.
  if (const auto modes = std::exchange(saved_, std::nullopt)) ::tcsetattr(keyboard_, TCSAFLUSH, &*modes);
}

// Reading the terminal from there, or changing its modes, would stop this process.
bool UserTerminal::in_background() const {
  const pid_t foreground = ::tcgetpgrp(keyboard_);
  return foreground > 0 && foreground != ::getpgrp();
}

bool UserTerminal::is_listening() const {
  return keyboard_ >= 0 && (need_ != TerminalNeed::kNothing || is_terminal_[0]);
}

UserTerminal::Wait UserTerminal::wait() const {
  if (!is_listening()) return {};
  if (in_background()) return {.milliseconds = kForegroundLookMs};
  if (unread_since_) return {.milliseconds = static_cast<int>(kOthersTurn.count())};
  return {.fd = keyboard_};
}

// A program that polls its stdin, as Node does, shows no need. So it gets each line that no other takes.
bool UserTerminal::has_unclaimed_line() {
  const auto now = Clock::now();
  if (!unread_since_) unread_since_ = now;
  if (now - *unread_since_ < kOthersTurn) return false;
  termios modes{};
  if (::tcgetattr(keyboard_, &modes) != 0 || (modes.c_lflag & (ICANON | ECHO)) == (ICANON | ECHO))
    return true;
  unread_since_ = now;  // Another program has set the terminal up for itself.
  return false;
}

std::string UserTerminal::read_keys() {
  if (!is_listening() || in_background() || !is_readable(keyboard_)) {
    unread_since_.reset();
    return {};
  }
  if (need_ == TerminalNeed::kNothing && !has_unclaimed_line()) return {};

  std::string keys(4096, '\0');
  const auto count = ::read(controlling_ ? controlling_.get() : keyboard_, keys.data(), keys.size());
  if (count < 0 && (errno == EAGAIN || errno == EINTR)) return {};
  termios modes{};
  if (count < 0 || ::tcgetattr(keyboard_, &modes) != 0) {  // The terminal has gone.
    release();
    keyboard_ = -1;
    return {kEndOfFileKey};
  }
  keys.resize(count);
  if (!is_readable(keyboard_)) unread_since_.reset();
  stop_typed_ = saved_ && keys.find(static_cast<char>(saved_->c_cc[VSUSP])) != std::string::npos;
  // A line without its newline was ended by that key, which the terminal has swallowed.
  if ((modes.c_lflag & ICANON) != 0 && !keys.ends_with('\n')) keys += kEndOfFileKey;
  return keys;
}

void UserTerminal::stop_job() {
  release();
  sigset_t stop;
  sigset_t mask;
  sigemptyset(&stop);
  sigaddset(&stop, SIGTSTP);
  struct sigaction plain {};
  struct sigaction action {};
  plain.sa_handler = SIG_DFL;
  ::sigaction(SIGTSTP, &plain, &action);
  ::sigprocmask(SIG_UNBLOCK, &stop, &mask);
  // A raw terminal has not stopped the rest of the pipeline. Only the user's own key may do that.
  ::kill(std::exchange(stop_typed_, false) ? 0 : ::getpid(), SIGTSTP);
  ::sigprocmask(SIG_SETMASK, &mask, nullptr);
  ::sigaction(SIGTSTP, &action, nullptr);
  claim();
}

}  // namespace lanekeep
