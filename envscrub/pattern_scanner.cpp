#include "envscrub/pattern_scanner.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "common/sys/quote.hpp"

namespace lanekeep::envscrub {
namespace {

// These two read a pattern that RE2 has accepted, so every bracket is closed.

std::size_t escape_length(std::string_view rest) {
  const bool takes_name = rest[1] == 'p' || rest[1] == 'P' || rest[1] == 'x';
  if (takes_name && rest[2] == '{') return rest.find('}') + 1;
  if (takes_name) return rest[1] == 'x' ? 4 : 3;
  const auto octal = std::min(rest.substr(0, 4).find_first_not_of("01234567", 1), rest.substr(0, 4).size());
  return std::max<std::size_t>(octal, 2);
}

std::size_t atom_length(std::string_view rest) {
  if (rest[0] == '\\') return escape_length(rest);
  if (rest[0] != '[') return std::max<std::size_t>(utf8_length(rest), 1);
  std::size_t at = rest[1] == '^' ? 2 : 1;
  do {
    const auto named = rest.substr(at).starts_with("[:") ? rest.find(":]", at + 2) : std::string_view::npos;
    at = named != std::string_view::npos ? named + 2
                                         : at + (rest[at] == '\\' ? escape_length(rest.substr(at)) : 1);
  } while (at < rest.size() && rest[at] != ']');
  return at + 1;
}

// The length of the grouping, choice or repetition that `rest` starts with, or 0.
std::size_t operator_length(std::string_view rest) {
  if (rest.starts_with("(?")) return rest.find_first_of(":)>") + 1;
  if (rest[0] != '{') return contains("()|*+?", rest.substr(0, 1)) ? 1 : 0;
  const auto end = rest.find_first_not_of("0123456789,", 1);
  const bool counts = end != std::string_view::npos && end > 1 && rest[end] == '}' && rest[1] != ',' &&
                      std::ranges::count(rest.substr(0, end), ',') <= 1;
  return counts ? end + 1 : 0;
}

// RE2 cannot say that a text ended in the middle of a match. Letting the text's end stand in for each atom
// gives a pattern that can.
std::string unfinished_pattern(std::string_view rest) {
  std::string pattern;
  bool quoted = false;
  while (!rest.empty()) {
    std::size_t length = 2;
    if (rest.starts_with(quoted ? "\\E" : "\\Q")) {
      quoted = !quoted;
    } else if (quoted) {
      length = std::max<std::size_t>(utf8_length(rest), 1);
      pattern += concat("(?:", RE2::QuoteMeta(std::string(rest.substr(0, length))), "|\\z)");
    } else if (length = operator_length(rest); length > 0) {
      pattern += rest.substr(0, length);
    } else {
      length = atom_length(rest);
      pattern += concat("(?:", rest.substr(0, length), "|\\z)");
    }
    rest.remove_prefix(std::min(length, rest.size()));
  }
  return concat("(?:", pattern, ")\\z");
}

Result<std::shared_ptr<const RE2>> compile(const std::string& pattern) {
  RE2::Options options;
  options.set_log_errors(false);
  options.set_never_capture(true);
  auto compiled = std::make_shared<const RE2>("(?m)" + pattern, options);
  if (compiled->ok()) return compiled;
  // RE2's message quotes the pattern, which may spell out a secret.
  return fail(compiled->error().substr(0, compiled->error().find(':')));
}

}  // namespace

Result<PatternScanner> PatternScanner::make(const std::string& pattern) {
  PatternScanner scanner;
  scanner.whole_ = TRY(compile(pattern));
  scanner.unfinished_ = TRY(compile(unfinished_pattern(pattern)));
  return scanner;
}

std::size_t PatternScanner::first_undecided(std::string_view text, std::size_t from) const {
  from = std::max(from, text.size() - std::min(text.size(), kLongestMatch));
  re2::StringPiece match;
  if (!unfinished_->Match({text.data(), text.size()}, from, text.size(), RE2::UNANCHORED, &match, 1))
    return from;
  return match.data() - text.data();
}

std::uint64_t PatternScanner::scan(const secrets::Window& window, std::vector<secrets::Span>& spans) {
  std::size_t at = position_ - window.base;
  const auto text =
      window.bytes.substr(0, window.last ? SIZE_MAX : std::max(at, whole_characters(window.bytes)));
  auto undecided = window.last ? text.size() : first_undecided(text, at);
  re2::StringPiece match;
  while (at < undecided &&
         whole_->Match({text.data(), text.size()}, at, text.size(), RE2::UNANCHORED, &match, 1)) {
    const std::size_t begin = match.data() - text.data();
    if (begin >= undecided) break;
    if (!match.empty()) spans.push_back({window.base + begin, window.base + begin + match.size()});
    at = begin + std::max<std::size_t>(match.size(), 1);
    if (at > undecided) undecided = first_undecided(text, at);
  }
  return position_ = window.base + undecided;
}

}  // namespace lanekeep::envscrub
