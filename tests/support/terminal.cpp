#include "tests/support/terminal.hpp"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>

#include <thread>

#include "tests/support/workspace.hpp"

namespace lanekeep::test {

UserTerminal::UserTerminal(Program program) {
  const winsize size{24, 80};
  int master = -1;
  if (::openpty(&master, &program.terminal, nullptr, nullptr, &size) != 0) must<void>(fail_errno("openpty"));
  master_.reset(master);
  const UniqueFd slave(program.terminal);
  for (const int fd : {master, slave.get()}) ::fcntl(fd, F_SETFD, FD_CLOEXEC);
  program.streams.fill(slave.get());
  program.new_session = true;
  child_.emplace(must(spawn(program)));
}

void UserTerminal::type(std::string_view keys) const { must(write_all(master_.get(), keys)); }

void UserTerminal::resize(int rows, int columns) const {
  const winsize size{static_cast<unsigned short>(rows), static_cast<unsigned short>(columns)};
  ::ioctl(master_.get(), TIOCSWINSZ, &size);
}

bool UserTerminal::read_more() {
  pollfd readable{master_.get(), POLLIN};
  if (::poll(&readable, 1, 90'000) <= 0) throw std::runtime_error("the terminal fell silent:\n" + screen_);
  std::array<char, 4096> buffer;
  const auto count = ::read(master_.get(), buffer.data(), buffer.size());
  if (count > 0) screen_.append(buffer.data(), count);
  return count > 0;
}

void UserTerminal::wait_for(std::string_view text) {
  while (screen_.find(text, searched_) == std::string::npos) {
    if (!read_more()) throw std::runtime_error(concat("the terminal closed before '", text, "':\n", screen_));
  }
  searched_ = screen_.find(text, searched_) + text.size();
}

int UserTerminal::finish() {
  while (read_more()) continue;
  return must(child_->wait());
}

bool UserTerminal::is_raw() const {
  termios settings{};
  return ::tcgetattr(master_.get(), &settings) == 0 && (settings.c_lflag & ICANON) == 0;
}

void wait_until(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline)
      throw std::runtime_error("what was awaited never happened");
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

}  // namespace lanekeep::test
