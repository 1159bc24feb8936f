#include "shim/typos.hpp"

#include <algorithm>

#include "common/sys/text.hpp"
#include "shim/commands.hpp"

namespace lanekeep::shim {
namespace {

constexpr std::size_t kLongestTypo = 24;
constexpr std::string_view kCommandLetters = "abcdefghijklmnopqrstuvwxyz-";

// `word` in lower case, and that with one letter added, lost, changed, or swapped with the next.
Strings spellings_near(const std::string& typed) {
  const auto word = to_lower(typed);
  Strings near{word};
  for (std::size_t at = 0; at <= word.size(); ++at) {
    for (const char letter : kCommandLetters) {
      near.emplace_back(word).insert(at, 1, letter);
      if (at < word.size()) near.emplace_back(word)[at] = letter;
    }
    if (at < word.size()) near.emplace_back(word).erase(at, 1);
    if (at + 1 < word.size()) {
      auto& swapped = near.emplace_back(word);
      std::swap(swapped[at], swapped[at + 1]);
    }
  }
  return near;
}

}  // namespace

Ruling rule_on_unknown_command(Words command) {
  const auto& name = command[0];
  Ruling refusal{Kind::kUnknown, concat(name, " is neither a known command nor an alias")};
  if (name.size() < 2 || name.size() > kLongestTypo) return refusal;
  Strings meant;
  bool all_read = true;
  Strings guess(command.begin(), command.end());
  for (const auto& spelling : spellings_near(name)) {
    guess[0] = spelling;
    const auto ruling = rule_on_command(guess);
    if (!ruling || std::ranges::count(meant, spelling) > 0) continue;
    meant.push_back(spelling);
    all_read = all_read && (ruling->reads() || ruling->read_intent);
  }
  if (meant.empty()) return refusal;
  refusal.rule += concat(", and may be a slip for ", join(meant, " or "));
  refusal.read_intent = all_read;
  return refusal;
}

}  // namespace lanekeep::shim
