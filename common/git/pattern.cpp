#include "common/git/pattern.hpp"

#include <algorithm>
#include <array>
#include <optional>

namespace lanekeep::git {
namespace {

constexpr auto kNowhere = std::string_view::npos;

struct CharacterClass {
  std::string_view name;
  std::string_view ranges;  // The first and last character of each.
};
constexpr auto kCharacterClasses = std::to_array<CharacterClass>({{"alnum", "09AZaz"},
                                                                  {"alpha", "AZaz"},
                                                                  {"blank", "  \t\t"},
                                                                  {"cntrl", "\x01\x1F\x7F\x7F"},
                                                                  {"digit", "09"},
                                                                  {"graph", "!~"},
                                                                  {"lower", "az"},
                                                                  {"print", " ~"},
                                                                  {"punct", "!/:@[`{~"},
                                                                  {"space", "  \t\n\r\r"},
                                                                  {"upper", "AZ"},
                                                                  {"xdigit", "09AFaf"}});

char folded(char c, LetterCase letter_case) {
  return letter_case == LetterCase::kIgnored && c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c;
}

// `c` is folded already.
bool is_in_range(char c, char first, char last, LetterCase letter_case) {
  const auto holds = [&](int byte) {
    return byte >= static_cast<unsigned char>(first) && byte <= static_cast<unsigned char>(last);
  };
  return holds(static_cast<unsigned char>(c)) ||
         (letter_case == LetterCase::kIgnored && c >= 'a' && c <= 'z' && holds(c - 32));
}

struct Bracket {
  std::size_t end;  // Just after the `]`.
  bool matches;
};

// The bracket that opens at `at`, held against `c`. Empty if it is malformed.
std::optional<Bracket> read_bracket(std::string_view pattern, std::size_t at, char c,
                                    LetterCase letter_case) {
  const auto peek = [&](std::size_t ahead = 0) {
    return at + ahead < pattern.size() ? pattern[at + ahead] : '\0';
  };
  const auto take_character = [&] {
    if (peek() == '\\') ++at;
    const char taken = peek();
    ++at;
    return taken;
  };
  ++at;
  const bool negated = peek() == '!' || peek() == '^';
  if (negated) ++at;
  bool found = false;
  char previous = 0;  // Where a range could start.
  for (const auto first = at; peek() != ']' || at == first;) {
    if (at >= pattern.size()) return std::nullopt;
    const auto close = peek() == '[' && peek(1) == ':' ? pattern.find(']', at) : kNowhere;
    if (peek() == '-' && previous != 0 && peek(1) != ']') {
      ++at;
      const char last = take_character();
      found = found || is_in_range(c, previous, last, letter_case);
      previous = 0;
    } else if (close != kNowhere && close > at + 2 && pattern[close - 1] == ':') {
      const auto* row =
          std::ranges::find(kCharacterClasses, pattern.substr(at + 2, close - at - 3), &CharacterClass::name);
      if (row == kCharacterClasses.end()) return std::nullopt;
      for (std::size_t i = 0; i < row->ranges.size(); i += 2)
        found = found || is_in_range(c, row->ranges[i], row->ranges[i + 1], letter_case);
      at = close + 1;
      previous = 0;
    } else {
      previous = take_character();
      found = found || previous == c;
    }
  }
  return Bracket{at + 1, found != negated};
}

// Where the pattern goes on, if its element at `at` matches `c`. Git folds no letter in a bracket or after a
// backslash.
std::size_t after_element(std::string_view pattern, std::size_t at, char c, LetterCase letter_case) {
  if (at >= pattern.size()) return kNowhere;
  c = folded(c, letter_case);
  if (pattern[at] == '[') {
    const auto bracket = read_bracket(pattern, at, c, letter_case);
    return bracket && bracket->matches ? bracket->end : kNowhere;
  }
  if (pattern[at] == '\\') return at + 1 < pattern.size() && pattern[at + 1] == c ? at + 2 : kNowhere;
  return pattern[at] == '?' || folded(pattern[at], letter_case) == c ? at + 1 : kNowhere;
}

}  // namespace

// On a mismatch only the latest `*` takes one more character, so no pattern costs exponential time.
bool name_matches(std::string_view pattern, std::string_view name, LetterCase letter_case) {
  // Most ignore rules fail on their last character.
  if (!pattern.empty() && !name.empty() && (pattern.back() | 0x20) != (name.back() | 0x20) &&
      pattern.back() != '*' && pattern.back() != '?' && pattern.back() != ']') {
    return false;
  }
  std::size_t next = 0;
  std::size_t retry_next = 0;
  std::size_t retry_at = 0;
  for (std::size_t at = 0; at < name.size();) {
    if (next < pattern.size() && pattern[next] == '*') {
      retry_next = ++next;
      retry_at = at;
    } else if (next = after_element(pattern, next, name[at], letter_case); next != kNowhere) {
      ++at;
    } else if (retry_next > 0) {
      next = retry_next;
      at = ++retry_at;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', next) == kNowhere;
}

Strings split_pattern(std::string_view pattern) {
  Strings names;
  for (std::size_t start = 0, at = 0; start <= pattern.size();) {
    const auto rest = pattern.substr(at);
    const bool escaped_slash = rest.starts_with("\\/");
    if (rest.starts_with('[')) {
      at = read_bracket(pattern, at, 0, LetterCase::kMatters).value_or(Bracket{pattern.size(), false}).end;
    } else if (!rest.empty() && rest[0] != '/' && !escaped_slash) {
      at += rest[0] == '\\' && rest.size() > 1 ? 2 : 1;
    } else {
      const auto name = pattern.substr(start, at - start);
      const bool any_depth = name.size() > 1 && name.find_first_not_of('*') == kNowhere;
      names.emplace_back(any_depth ? "**" : name);
      // Only before a plain slash may `**` stand for no name at all.
      if (any_depth && !rest.starts_with('/')) names.emplace_back("*");
      start = at += escaped_slash ? 2 : 1;
    }
  }
  return names;
}

// As for `*` above, only the latest `**` takes one more name.
bool names_match(const Strings& names, std::string_view path, LetterCase letter_case) {
  const auto end_of = [&](std::size_t at) { return std::min(path.find('/', at), path.size()); };
  std::size_t next = 0;
  std::size_t retry_next = 0;
  std::size_t retry_at = 0;
  for (std::size_t at = 0; at <= path.size();) {
    if (next < names.size() && names[next] == "**") {
      retry_next = ++next;
      retry_at = at;
    } else if (next < names.size() &&
               name_matches(names[next], path.substr(at, end_of(at) - at), letter_case)) {
      ++next;
      at = end_of(at) + 1;
    } else if (retry_next > 0) {
      next = retry_next;
      at = retry_at = end_of(retry_at) + 1;
    } else {
      return false;
    }
  }
  return next == names.size();
}

}  // namespace lanekeep::git
