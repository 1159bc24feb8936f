// How much of the user's terminal a lane needs just now.
#pragma once

#include <cstdint>

namespace lanekeep {

// What the programs in a lane want of the user's terminal, judged by what they do with their own.
enum class TerminalNeed : std::uint8_t {
  kNothing,
  kLines,          // One is waiting for a line.
  kKeys,           // One has turned off line editing or echo, as a pager or a password prompt does.
  kKeysAndCursor,  // And its newline only moves the cursor down, as an editor's does.
};

}  // namespace lanekeep
