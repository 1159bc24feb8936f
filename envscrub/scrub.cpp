#include "envscrub/scrub.hpp"

#include <algorithm>

#include "common/git/wildcard.hpp"
#include "common/secrets/mask.hpp"
#include "envscrub/name_rules.hpp"

namespace lanekeep::envscrub {
namespace {

// Masking a shorter value, such as "1" or "true", would wreck a log and protect nothing.
constexpr std::size_t kShortestRedacted = 8;

// The table is taken apart while compiling, because every start tries each pattern on each variable.
struct NamePattern {
  std::uint16_t offset = 0;  // Of the text without its stars, in its row's patterns.
  std::uint8_t size = 0;
  std::uint8_t row = 0;
  bool open_start = false;
  bool open_end = false;
  std::uint32_t letters = 0;

  [[nodiscard]] std::string_view text() const { return kNameRules[row].patterns.substr(offset, size); }
  [[nodiscard]] bool fits(std::string_view name) const {
    if (open_start) return open_end ? contains(name, text()) : name.ends_with(text());
    return open_end ? name.starts_with(text()) : name == text();
  }
};

// A name that lacks one of a pattern's letters cannot fit it.
constexpr std::uint32_t letters_of(std::string_view text) {
  std::uint32_t letters = 0;
  for (const char c : text) letters |= 1U << (c & 31);
  return letters;
}

constexpr auto kNamePatterns = [] {
  constexpr auto kCount = [] {
    std::size_t count = 0;
    for (const auto& rule : kNameRules) count += 1 + std::ranges::count(rule.patterns, ' ');
    return count;
  }();
  std::array<NamePattern, kCount> patterns;
  std::size_t count = 0;
  for (std::size_t row = 0; row < kNameRules.size(); ++row) {
    const auto all = kNameRules[row].patterns;
    for (std::size_t start = 0, end = 0; start < all.size(); start = end + 1) {
      end = std::min(all.find(' ', start), all.size());
      auto& pattern = patterns[count++];
      pattern.row = static_cast<std::uint8_t>(row);
      pattern.open_start = all[start] == '*';
      pattern.open_end = all[end - 1] == '*';
      pattern.offset = static_cast<std::uint16_t>(start + (pattern.open_start ? 1 : 0));
      pattern.size = static_cast<std::uint8_t>(end - pattern.offset - (pattern.open_end ? 1 : 0));
      pattern.letters = letters_of(all.substr(pattern.offset, pattern.size));
    }
  }
  return patterns;
}();

const NamePattern* pattern_for(std::string_view name, std::string_view value) {
  auto plain = to_upper(name);
  std::ranges::replace_if(
      plain, [](char c) { return c == '-' || c == '.'; }, '_');
  const auto letters = letters_of(plain);
  for (const auto& pattern : kNamePatterns) {
    if ((pattern.letters & ~letters) != 0 || !pattern.fits(plain)) continue;
    const auto only_with = kNameRules[pattern.row].only_with;
    if (only_with.empty()) return &pattern;
    std::string words(value);  // A tab stands for the space that a pattern cannot hold.
    std::ranges::replace(words, ' ', '\t');
    if (git::fits_any(only_with, words)) return &pattern;
  }
  return nullptr;
}

// As in `jdbc:postgresql://db/app?password=...` and `Server=db;Password=...`.
bool has_password_parameter(std::string_view value) {
  for (auto at = value.find_first_of("?&;"); at != std::string_view::npos;
       at = value.find_first_of("?&;", at + 1)) {
    const auto next = to_lower(trim(value.substr(at + 1, 12)));
    for (const std::string_view name : {"password=", "passwd=", "pwd="}) {
      if (next.starts_with(name) && next.size() > name.size() &&
          !contains("&;$", next.substr(name.size(), 1)))
        return true;
    }
  }
  return false;
}

Ruling built_in_ruling(std::string_view name, std::string_view value) {
  const auto* pattern = pattern_for(name, value);
  const auto action = pattern == nullptr ? Action::kKeep : kNameRules[pattern->row].action;
  auto shape = secrets::credential_in(value);
  if (!shape && has_password_parameter(value)) shape = "a connection string with a password";
  if (action == Action::kKeep && shape) return {false, true, concat("its value holds ", *shape)};
  if (pattern == nullptr) return {.reason = "no rule drops it"};
  const bool worth_masking = action == Action::kSecret && value.size() >= kShortestRedacted;
  return {.kept = action == Action::kKeep,
          .secret = shape || worth_masking,
          .reason = concat("it ", kNameRules[pattern->row].reason, " (", pattern->open_start ? "*" : "",
                           pattern->text(), pattern->open_end ? "*" : "", ')')};
}

}  // namespace

Ruling rule_on(std::string_view name, std::string_view value, const wire::EnvironmentRules& rules) {
  auto ruling = built_in_ruling(name, value);
  for (const auto& pattern : rules.drop) {
    if (git::fits(to_upper(pattern), to_upper(name))) {
      return {false, ruling.secret, concat("it was asked to be dropped (", pattern, ')')};
    }
  }
  for (const auto& pattern : rules.keep) {
    if (git::fits(pattern, name)) return {.reason = concat("it was asked to be kept (", pattern, ')')};
  }
  return ruling;
}

Environment fixed_variables() {
  return {{"GIT_CONFIG_GLOBAL", "/dev/null"},
          {"GIT_CONFIG_SYSTEM", "/dev/null"},
          {"GIT_TERMINAL_PROMPT", "0"},
          {"GH_CONFIG_DIR", "/var/empty"}};
}

Environment scrub(const Environment& environment, const wire::EnvironmentRules& rules) {
  auto scrubbed = fixed_variables();
  for (const auto& [name, value] : environment) {
    if (rule_on(name, value, rules).kept) scrubbed.emplace(name, value);
  }
  for (const auto& [name, value] : rules.set) scrubbed[name] = value;
  return scrubbed;
}

}  // namespace lanekeep::envscrub
