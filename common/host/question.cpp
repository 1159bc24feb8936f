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

Result<bool> confirm(std::string_view text) {
  pose(concat(text, " [y/N]"));
  while (true) {
    TRY(interruption::check());
    if (const auto line = answer(std::chrono::seconds(1))) return *line == "y" || *line == "yes";
  }
}

}  // namespace lanekeep::question
