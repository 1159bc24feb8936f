// The patterns of ignore files and of conditional includes. They differ from fnmatch(3) in what is malformed,
// in how letter case is folded, and in `**`.
#pragma once

#include <string_view>

#include "common/sys/text.hpp"

namespace lanekeep::git {

enum class LetterCase { kMatters, kIgnored };  // core.ignoreCase

// One name against a pattern for one name.
bool name_matches(std::string_view pattern, std::string_view name, LetterCase letter_case);

// A pattern for a whole path, as one pattern for each name. "**" stands for any number of names.
Strings split_pattern(std::string_view pattern);
bool names_match(const Strings& names, std::string_view path, LetterCase letter_case);

}  // namespace lanekeep::git
