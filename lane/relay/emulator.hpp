// A terminal emulator, libvterm, in a process of its own. It parses whatever a lane prints, so it is given
// nothing but its socket. The library is loaded only there, and costs other lanes nothing.
//
//   to it                                                  from it
//   kData; number: 1 if no terminal has seen it      ->    kData: what a terminal would answer
//   kResize; number: rows << 16 | columns
//   kStart                                           ->    kReady: what draws the screen, from its top left
#pragma once

namespace lanekeep::run {

// For a new fork. It ends at once where the library is missing.
[[noreturn]] void run_emulator(int socket);

}  // namespace lanekeep::run
