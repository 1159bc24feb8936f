// Small string operations. Nothing here uses iostreams or locales, which would slow every static tool's
// start.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lanekeep {

using Strings = std::vector<std::string>;

namespace detail {
inline void append(std::string& to, std::string_view part) { to += part; }
inline void append(std::string& to, char part) { to += part; }
template <std::integral Number>
void append(std::string& to, Number part) {
  to += std::to_string(part);
}
}  // namespace detail

// Joins strings, characters and whole numbers.
template <typename... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  (detail::append(text, parts), ...);
  return text;
}

// The non-empty pieces of `text` between separators.
Strings split(std::string_view text, char separator);
std::string join(const Strings& parts, std::string_view separator);
std::string_view trim(std::string_view text);
std::string_view without_bom(std::string_view text);
std::string to_lower(std::string_view text);
std::string to_upper(std::string_view text);
bool contains(std::string_view text, std::string_view part);

// Decimal digits only: no sign, space or overflow.
std::optional<std::uint64_t> parse_number(std::string_view text);

// "1 file", "2 files".
std::string count_of(std::uint64_t count, std::string_view noun);

// The candidate that `word` is most likely a typo for, if any is close.
std::optional<std::string> nearest(std::string_view word, const Strings& candidates);

}  // namespace lanekeep
