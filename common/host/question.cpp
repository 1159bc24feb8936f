#include "common/host/question.hpp"

#include <poll.h>
#include <termios.h>

#include <array>

#include "common/host/interruption.hpp"
#include "common/sys/file.hpp"
#include "common/sys/quote.hpp"

namespace lanekeep::question {

bool can_ask() { return ::isatty(STDERR_FILENO) == 1 && ::tcgetpgrp(STDIN_FILENO) == ::getpgrp(); }

void pose(std::string_view text) {
  ::tcflush(STDIN_FILENO, TCIFLUSH);
  print_error(concat("lane: ", printable(text), ' '));
}

std::optional<std::string> answer(std::chrono::milliseconds wait) {
  pollfd input{STDIN_FILENO, POLLIN};
  if (::poll(&input, 1, static_cast<int>(wait.count())) <= 0) return std::nullopt;
  std::array<char, 4096> line;
  const auto count = ::read(STDIN_FILENO, line.data(), line.size());
  return to_lower(trim({line.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))}));
}

std::optional<char> choose(std::string_view text, std::string_view keys) {
  termios usual{};
  if (::tcgetattr(STDIN_FILENO, &usual) != 0) return std::nullopt;
  auto single = usual;
  single.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO | ISIG);
  single.c_cc[VMIN] = 1;
  ::tcsetattr(STDIN_FILENO, TCSANOW, &single);
  pose(text);
  std::optional<char> chosen;
  // A key comes alone. What comes with more is pasted text, or the terminal's answer to something a lane
  // printed.
  while (!chosen && interruption::check()) {
    pollfd input{STDIN_FILENO, POLLIN};
    if (::poll(&input, 1, 200) <= 0) continue;
    std::array<char, 4096> typed;
    const auto count = ::read(STDIN_FILENO, typed.data(), typed.size());
    if (count <= 0 || typed[0] == '\x03' || typed[0] == '\x04') break;
    const auto key = to_lower(trim({typed.data(), static_cast<std::size_t>(count)}));
    if (key.size() == 1 && contains(keys, key)) chosen = key[0];
  }
  ::tcsetattr(STDIN_FILENO, TCSANOW, &usual);
  print_error(concat(chosen.value_or(' '), '\n'));
  return chosen;
}

Result<bool> confirm(std::string_view text) {
  pose(concat(text, " [y/N]"));
  while (true) {
    TRY(interruption::check());
    if (const auto line = answer(std::chrono::seconds(1))) return *line == "y" || *line == "yes";
  }
}

}  // namespace lanekeep::question
