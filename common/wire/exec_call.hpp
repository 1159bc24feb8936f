// What lane-exec and the broker say to each other on the proxy's port. Each is the first of a message's
// words (see words.hpp), and a connection carries one call.
#pragma once

#include <cstddef>

namespace lanekeep::wire::exec_call {

// The call. The number is the protocol's version.
inline constexpr const char* kRun = "run/1";    // Then the command.
inline constexpr const char* kList = "list/1";  // The bindings come back as output, one a line.
inline constexpr std::size_t kLongest = std::size_t{256} << 10;

// The answer: any number of the first three, then the last.
inline constexpr const char* kOutput = "out";  // Then bytes.
inline constexpr const char* kErrors = "err";  // Then bytes.
inline constexpr const char* kNote = "note";   // Then a line from the broker itself.
inline constexpr const char* kExit = "exit";   // Then the status.

inline constexpr int kOwnFailure = 125;
inline constexpr int kRefused = 126;
inline constexpr int kNotFound = 127;

// Names the broker's port where there is no lane card.
inline constexpr const char* kPortVariable = "LANEKEEP_BROKER_PORT";

}  // namespace lanekeep::wire::exec_call
