// What `lane` itself says: always on stderr, and in colour only on a terminal without NO_COLOR.
//
// common/host/ is what the host's programs share in dealing with the operator: messages, questions and
// signals. It trusts the operator's answers, and no text that it is given to show.
#pragma once

#include <string>
#include <string_view>

#include "common/host/notice.hpp"

namespace lanekeep::console {

bool wants_colour(int fd);
std::string painted(std::string_view text, Tone tone);

// "lane: TEXT", on a line of its own. Control characters in the text are shown, not obeyed.
void say(std::string_view text, Tone tone = Tone::kPlain);

inline void tell(const Notice& notice) { say(notice.text, notice.tone); }

// As `say`, but indented under the line before.
void detail(std::string_view text, Tone tone = Tone::kPlain);

}  // namespace lanekeep::console
