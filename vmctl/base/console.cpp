#include "vmctl/base/console.hpp"

#include <unistd.h>

#include <array>

#include "common/sys/environment.hpp"
#include "common/sys/file.hpp"
#include "common/sys/quote.hpp"

namespace lanekeep::console {
namespace {

void write_line(std::string_view lead, std::string_view text, Tone tone) {
  constexpr std::array kColours{"", "\x1b[2m", "\x1b[1;32m", "\x1b[33m", "\x1b[1;31m"};
  static const bool coloured =
      ::isatty(STDERR_FILENO) == 1 && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
  const bool paint = coloured && tone != Tone::kPlain;
  print_error(concat(lead, paint ? kColours.at(static_cast<std::size_t>(tone)) : "", printable(text),
                     paint ? "\x1b[0m\n" : "\n"));
}

}  // namespace

void say(std::string_view text, Tone tone) { write_line("lane: ", text, tone); }
void detail(std::string_view text, Tone tone) { write_line("      ", text, tone); }

}  // namespace lanekeep::console
