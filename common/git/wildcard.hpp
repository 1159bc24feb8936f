// Patterns whose only wildcard is `*`, for tables of names.
#pragma once

#include <string_view>

namespace lanekeep::git {

// Whether `name` fits a pattern whose only special character is `*`, which matches anything.
constexpr bool fits(std::string_view pattern, std::string_view name) {
  std::size_t p = 0;
  std::size_t after_star = 0;
  std::size_t retry = 0;
  for (std::size_t n = 0; n < name.size();) {
    if (p < pattern.size() && pattern[p] == '*') {
      after_star = ++p;
      retry = n;
    } else if (p < pattern.size() && pattern[p] == name[n]) {
      ++p, ++n;
    } else if (after_star > 0) {
      p = after_star;
      n = ++retry;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', p) == std::string_view::npos;
}

// Whether `name` fits one of the space-separated `patterns`.
constexpr bool fits_any(std::string_view patterns, std::string_view name) {
  while (!patterns.empty()) {
    const auto pattern = patterns.substr(0, patterns.find(' '));
    if (fits(pattern, name)) return true;
    patterns.remove_prefix(pattern.size() + (pattern.size() < patterns.size() ? 1 : 0));
  }
  return false;
}

}  // namespace lanekeep::git
