#include "common/host/console.hpp"

#include <unistd.h>

#include <array>

#include "common/sys/environment.hpp"
#include "common/sys/file.hpp"
#include "common/sys/quote.hpp"

namespace lanekeep::console {
namespace {

void write_line(std::string_view lead, std::string_view text, Tone tone) {
  static const bool colour = wants_colour(STDERR_FILENO);
  print_error(concat(lead, colour ? painted(printable(text), tone) : printable(text), '\n'));
}

}  // namespace

bool wants_colour(int fd) {
  return ::isatty(fd) == 1 && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
}

std::string painted(std::string_view text, Tone tone) {
  constexpr std::array kColours{"", "\x1b[2m", "\x1b[1;32m", "\x1b[33m", "\x1b[1;31m"};
  return concat(kColours.at(static_cast<std::size_t>(tone)), text, tone == Tone::kPlain ? "" : "\x1b[0m");
}

void say(std::string_view text, Tone tone) { write_line("lane: ", text, tone); }
void detail(std::string_view text, Tone tone) { write_line("      ", text, tone); }

}  // namespace lanekeep::console
