// Something that the operator should hear while work goes on. Code below the command line prints nothing: it
// hands a notice to whoever called it.
#pragma once

#include <functional>
#include <string>

namespace lanekeep {

enum class Tone { kPlain, kQuiet, kGood, kWarning, kBad };

struct Notice {
  std::string text;  // One line. It may hold a lane's words, so it is not yet safe for a terminal.
  Tone tone = Tone::kPlain;
};

using Notify = std::function<void(const Notice&)>;

}  // namespace lanekeep
