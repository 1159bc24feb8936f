#include "guard/cli/console.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>

#include "common/sys/file.hpp"

namespace lanekeep::guard {
namespace {

int first_terminal(const wire::Terminal& terminal) { return terminal.output ? 1 : terminal.errors ? 2 : 0; }

}  // namespace

std::optional<wire::Terminal> find_terminal() {
  wire::Terminal terminal{.input = ::isatty(0) == 1, .output = ::isatty(1) == 1, .errors = ::isatty(2) == 1};
  if (!terminal.input && !terminal.output && !terminal.errors) return std::nullopt;
  winsize size{};
  if (::ioctl(first_terminal(terminal), TIOCGWINSZ, &size) == 0) terminal.size = {size.ws_row, size.ws_col};
  return terminal;
}

Console::Console(const wire::Terminal& terminal, UniqueFd master)
    : terminal_(terminal),
      master_(std::move(master)),
      screen_(::fcntl(first_terminal(terminal), F_DUPFD_CLOEXEC, 3)) {
  (void)set_nonblocking(master_.get());
  termios settings{};
  if (::tcgetattr(screen_.get(), &settings) == 0) {
    // In a pipeline the user's terminal stays as it is, for a pager's sake, and does the echoing itself.
    if (!terminal.input || !terminal.output) {
      settings.c_lflag &= ~ECHO;
      settings.c_oflag &= ~OPOST;
    }
    ::tcsetattr(master_.get(), TCSANOW, &settings);
  }
  resume();
}

bool Console::is_foreground() const {
  const pid_t group = ::tcgetpgrp(0);
  return terminal_.input && (group < 0 || group == ::getpgrp());
}

void Console::resume() {
  reading_ = is_foreground();
  termios lane{};
  ::tcgetattr(master_.get(), &lane);
  termios settings{};
  if (!reading_ || saved_ || (!terminal_.output && (lane.c_lflag & ICANON) != 0) ||
      ::tcgetattr(0, &settings) != 0)
    return;
  saved_ = settings;
  ::cfmakeraw(&settings);
  if (!terminal_.output) settings.c_oflag = saved_->c_oflag;
  ::tcsetattr(0, TCSADRAIN, &settings);
}

void Console::suspend() {
  if (saved_) ::tcsetattr(0, TCSADRAIN, &*saved_);
  saved_.reset();
}

void Console::copy_size() const {
  winsize size{};
  if (::ioctl(screen_.get(), TIOCGWINSZ, &size) == 0) ::ioctl(master_.get(), TIOCSWINSZ, &size);
}

std::array<pollfd, 2> Console::waits() const {
  const auto wanted = static_cast<short>(keys_.empty() ? POLLIN : POLLIN | POLLOUT);
  return {pollfd{.fd = reading_ && lane_open_ && keys_.empty() ? 0 : -1, .events = POLLIN},
          pollfd{.fd = lane_open_ ? master_.get() : -1, .events = wanted}};
}

void Console::serve(const std::array<pollfd, 2>& ready) {
  if ((ready[1].revents & ~POLLOUT) != 0 && show_output() && !saved_)
    resume();  // It may want single keys now.
  if (ready[0].revents != 0) read_keys();
  if (keys_.empty()) return;
  if (const auto count = ::write(master_.get(), keys_.data(), keys_.size()); count > 0) keys_.erase(0, count);
}

void Console::read_keys() {
  // Reading in the background would stop this process.
  if (!(reading_ = is_foreground())) return;
  std::array<char, 4096> buffer;
  const auto count = ::read(0, buffer.data(), buffer.size());
  termios settings{};
  if (count > 0) {
    keys_.append(buffer.data(), count);
  } else if (count == 0 && !saved_ && ::tcgetattr(0, &settings) == 0) {
    keys_ += static_cast<char>(settings.c_cc[VEOF]);
  } else if (count == 0 || (errno != EINTR && errno != EAGAIN)) {
    terminal_.input = reading_ = false;
  }
}

bool Console::show_output() {
  std::array<char, 16384> buffer;
  const auto count = ::read(master_.get(), buffer.data(), buffer.size());
  if (count > 0) (void)write_all(screen_.get(), std::string_view(buffer.data(), count));
  if (count == 0 || (count < 0 && errno == EIO)) lane_open_ = false;
  return count > 0;
}

void Console::drain() {
  // A stopped command's children may write on, so this is bounded by what a pty can hold.
  for (int round = 0; round < 64 && show_output();) ++round;
}

}  // namespace lanekeep::guard
