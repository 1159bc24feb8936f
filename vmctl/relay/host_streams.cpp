#include "vmctl/relay/host_streams.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "common/sys/file.hpp"

namespace lanekeep::run {
namespace {

UniqueFd copy_of(int fd) { return UniqueFd(::fcntl(fd, F_DUPFD_CLOEXEC, 3)); }

// O_NONBLOCK on the user's own descriptor would reach every process that shares it. A pipe opened anew
// has its own flags. Anything else is written as it is, which at worst makes `lane` wait.
UniqueFd sink_for(int fd) {
  struct stat status {};
  if (::fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode)) {
    if (auto own = open_file(concat("/proc/self/fd/", fd), O_WRONLY | O_NONBLOCK)) return std::move(*own);
  }
  return copy_of(fd);
}

}  // namespace

HostStreams::HostStreams(const StreamChoice& choice) : fds_(choice.fds) {
  for (std::size_t i = 0; i < fds_.size(); ++i)
    is_terminal_[i] = choice.allow_terminal && ::isatty(fds_[i]) == 1;
}

bool HostStreams::errors_join_output() const {
  struct stat output {};
  struct stat errors {};
  return !is_terminal_[1] && ::fstat(fds_[1], &output) == 0 && ::fstat(fds_[2], &errors) == 0 &&
         output.st_dev == errors.st_dev && output.st_ino == errors.st_ino;
}

void HostStreams::describe(wire::Plan& plan) const {
  plan.errors_join_output = errors_join_output();
  if (const auto window = size()) {
    plan.terminal = {.size = *window,
                     .input = is_terminal_[0],
                     .output = is_terminal_[1],
                     .errors = is_terminal_[2],
                     .cooked_by_host = !is_terminal_[0] || !is_terminal_[1]};
  }
}

void HostStreams::attach(wire::Channel& channel) const {
  channel.add_source(is_terminal_[0] ? wire::kTerminalStream : wire::kInputStream, copy_of(fds_[0]));
  if (!is_terminal_[1]) channel.add_sink(wire::kOutputStream, sink_for(fds_[1]));
  if (!is_terminal_[2]) channel.add_sink(wire::kErrorStream, sink_for(fds_[2]));
  // What the command writes to /dev/tty goes to the terminal, whichever stream that is.
  for (const int i : {1, 2, 0}) {
    if (is_terminal_[i]) return channel.add_sink(wire::kTerminalStream, copy_of(fds_[i]));
  }
}

void HostStreams::close_output() const {
  if (fds_[1] != STDOUT_FILENO || is_terminal_[1]) return;
  if (const auto nothing = open_file("/dev/null", O_WRONLY)) ::dup2(nothing->get(), STDOUT_FILENO);
}

void HostStreams::claim_terminal() {
  termios settings{};
  // In a pipeline, other programs use the terminal too, and need it as it is.
  if (saved_ || !is_terminal_[0] || !is_terminal_[1] || in_background() ||
      ::tcgetattr(fds_[0], &settings) != 0)
    return;
  saved_ = settings;
  ::cfmakeraw(&settings);
  ::tcsetattr(fds_[0], TCSADRAIN, &settings);
}

void HostStreams::release_terminal() {
  // Unread input is dropped: it may be the terminal's answer to a query from the lane, and the next
  // reader would be the user's shell.
  if (const auto settings = std::exchange(saved_, std::nullopt)) ::tcsetattr(fds_[0], TCSAFLUSH, &*settings);
}

bool HostStreams::in_background() const {
  if (!is_terminal_[0]) return false;
  const pid_t foreground = ::tcgetpgrp(fds_[0]);
  return foreground > 0 && foreground != ::getpgrp();
}

std::optional<wire::TerminalSize> HostStreams::size() const {
  for (std::size_t i = 0; i < fds_.size(); ++i) {
    winsize window{};
    if (!is_terminal_[i]) continue;
    ::ioctl(fds_[i], TIOCGWINSZ, &window);
    return wire::TerminalSize{window.ws_row, window.ws_col};
  }
  return std::nullopt;
}

}  // namespace lanekeep::run
