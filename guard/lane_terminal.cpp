#include "guard/lane_terminal.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "common/sys/file.hpp"

namespace lanekeep::guard {
namespace {

constexpr int kNeedLookMs = 40;
constexpr int kRoomLookMs = 5;

bool edits_and_echoes(const termios& modes) { return (modes.c_lflag & (ICANON | ECHO)) == (ICANON | ECHO); }

// This also makes the kernel deal with all that has been typed, which it otherwise does a little later.
bool has_unread_line(int slave) {
  pollfd wait{slave, POLLIN};
  return ::poll(&wait, 1, 0) > 0;
}

}  // namespace

Result<LaneTerminal> LaneTerminal::make(UniqueFd master, const wire::Terminal& terminal) {
  LaneTerminal made;
  made.master_ = std::move(master);
  TRY(set_nonblocking(made.master()));
  termios modes{};
  if (::tcgetattr(made.master(), &modes) != 0) return fail_errno("cannot read the lane's terminal");
  modes.c_iflag |= IUTF8;
  if (terminal.cooked_by_host) {
    modes.c_oflag &= ~OPOST;
    made.slave_.reset(::ioctl(made.master(), TIOCGPTPEER, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
    if (!made.slave_) return fail_errno("cannot watch the lane's terminal");
  }
  ::tcsetattr(made.master(), TCSANOW, &modes);
  return made;
}

void LaneTerminal::resize(const wire::TerminalSize& size) const {
  const winsize window{.ws_row = size.rows, .ws_col = size.columns};
  ::ioctl(master(), TIOCSWINSZ, &window);
}

int LaneTerminal::milliseconds_to_next_look() const {
  return has_keys_waiting() ? kRoomLookMs : slave_ ? kNeedLookMs : -1;
}

TerminalNeed LaneTerminal::need() const {
  termios modes{};
  if (!slave_ || ::tcgetattr(master(), &modes) != 0) return TerminalNeed::kNothing;
  if (!edits_and_echoes(modes))
    return (modes.c_oflag & ONLCR) != 0 ? TerminalNeed::kKeys : TerminalNeed::kKeysAndCursor;
  // A process that waits in read(2) holds the terminal's read lock, which even an empty read needs.
  char none = 0;
  return ::read(slave_.get(), &none, 0) < 0 && errno == EAGAIN ? TerminalNeed::kLines
                                                               : TerminalNeed::kNothing;
}

void LaneTerminal::type(std::string_view keys) {
  waiting_ += keys;
  while (has_keys_waiting()) {
    termios modes{};
    if (slave_ && ::tcgetattr(master(), &modes) == 0 && edits_and_echoes(modes) &&
        (modes.c_lflag & IEXTEN) != 0) {
      if (has_unread_line(slave_.get())) return;
      type_line_unechoed(modes);
      continue;
    }
    const auto count = ::write(master(), waiting_.data(), waiting_.size());
    if (count < 0 && errno != EAGAIN && errno != EINTR) waiting_.clear();
    if (count <= 0) return;
    waiting_.erase(0, count);
  }
}

// The user's terminal has echoed this line already. Echo cannot stay off here, or a password prompt would
// change nothing that `need` could see; and it must be on again before the reader wakes and looks at it. So
// the newline goes in as a literal, and the end-of-file key, which is never echoed, hands the line over.
void LaneTerminal::type_line_unechoed(const termios& modes) {
  const auto end = waiting_.find_first_of("\n\x04");
  auto line = waiting_.substr(0, end);
  const bool whole = end != std::string::npos;
  if (whole && waiting_[end] == '\n') line += {static_cast<char>(modes.c_cc[VLNEXT]), '\n'};
  waiting_.erase(0, whole ? end + 1 : end);

  auto quiet = modes;
  quiet.c_lflag &= ~ECHO;
  ::tcsetattr(master(), TCSANOW, &quiet);
  std::ignore = ::write(master(), line.data(), line.size());
  has_unread_line(slave_.get());
  if (termios now{}; ::tcgetattr(master(), &now) == 0 && now.c_lflag == quiet.c_lflag)
    ::tcsetattr(master(), TCSANOW, &modes);
  if (whole) std::ignore = ::write(master(), &modes.c_cc[VEOF], 1);
}

}  // namespace lanekeep::guard
