// Lines for the diagnostic log. They cost one test unless a program has given them somewhere to go, so the
// static guest tools can write them too, without a logging library.
#pragma once

#include <functional>

#include "common/sys/text.hpp"

namespace lanekeep::debug {

// Set at the start of a program, before it has threads. The text is neither redacted nor printable yet.
inline std::function<void(const std::string& text)> sink;

inline bool is_on() { return static_cast<bool>(sink); }

// `kind` is "step", "mount", "spawn" or "ruling", or "guest" before a line of the supervisor's.
template <typename... Parts>
void log(std::string_view kind, const Parts&... parts) {
  if (is_on()) sink(concat(kind, ": ", parts...));
}

}  // namespace lanekeep::debug
