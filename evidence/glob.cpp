#include "evidence/glob.hpp"

#include <algorithm>
#include <deque>
#include <unordered_set>

#include "common/sys/quote.hpp"
#include "evidence/glob_syntax.hpp"

namespace lanekeep::evidence {
namespace {

using Characters = Glob::Characters;

// Two globs can take the product of their lengths, and two lists the product of theirs.
constexpr std::size_t kMostOverlapSteps = 1'000'000;

// A byte that is not UTF-8 is a character of its own, numbered among the surrogates, which UTF-8 never holds.
constexpr char32_t kStrayBytes = 0xDC00;

char32_t take_character(std::string_view& text) {
  const auto length = utf8_length(text);
  char32_t character = static_cast<unsigned char>(text[0]);
  if (length == 0) character += kStrayBytes;
  if (length > 1) character &= 0x7FU >> length;
  for (std::size_t i = 1; i < length; ++i) character = character << 6 | (text[i] & 0x3F);
  text.remove_prefix(std::max<std::size_t>(length, 1));
  return character;
}

bool is_stray_byte(char32_t character) {
  return character >= kStrayBytes + 0x80 && character <= kStrayBytes + 0xFF;
}

bool can_be_in_a_path(char32_t character) {
  return is_stray_byte(character) || (character > 0 && character < 0xD800) ||
         (character > 0xDFFF && character <= 0x10FFFF);
}

std::string bytes_of(char32_t character) {
  if (character < 0x80 || is_stray_byte(character)) return {static_cast<char>(character & 0xFF)};
  const int more = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
  std::string bytes{static_cast<char>(0xFF80 >> more | character >> (6 * more))};
  for (int i = more - 1; i >= 0; --i) bytes += static_cast<char>(0x80 | (character >> (6 * i) & 0x3F));
  return bytes;
}

Characters only(char32_t character) {
  return {.ranges = {{character, character}}, .slash = character == '/'};
}
Characters any_in_a_name() { return {.negated = true}; }
Characters any_at_all() { return {.negated = true, .slash = true}; }

// `text` is what stands between the brackets.
Characters members_of(std::string_view text) {
  Characters set{.negated = text.starts_with('!') || text.starts_with('^')};
  if (set.negated) text.remove_prefix(1);
  while (!text.empty()) {
    const auto low = take_character(text);
    const bool range = text.size() > 1 && text[0] == '-';
    if (range) text.remove_prefix(1);
    set.ranges.emplace_back(low, range ? take_character(text) : low);
  }
  return set;
}

// Both sets are unions of ranges, so if they meet, they meet at an edge of one. A dot and a slash mean
// something in a path; of the other characters any one serves.
std::vector<char32_t> shared_characters(const Characters& a, const Characters& b) {
  std::vector<char32_t> candidates{'x'};
  for (const auto* set : {&a, &b}) {
    for (const auto& [low, high] : set->ranges)
      candidates.insert(candidates.end(), {low, high, high + 1, low - 1});
  }
  candidates.insert(candidates.end(), {'-', '0', 1, 0xD7FF, kStrayBytes + 0x80, kStrayBytes + 0xFF, 0xE000});
  const auto in_both = [&](char32_t c) { return a.has(c) && b.has(c); };
  std::vector<char32_t> shared;
  for (const auto c : candidates) {
    if (shared.empty() && c != '.' && c != '/' && can_be_in_a_path(c) && in_both(c)) shared.push_back(c);
  }
  for (const char32_t c : {'.', '/'}) {
    if (in_both(c)) shared.push_back(c);
  }
  return shared;
}

// A witness must be a path that could exist: none of its names is empty, `.` or `..`.
enum NameSoFar : std::size_t { kEmptyName, kOneDot, kTwoDots, kProperName };

std::optional<NameSoFar> after(NameSoFar name, char32_t character) {
  if (character == '/') return name == kProperName ? std::optional(kEmptyName) : std::nullopt;
  return character == '.' && name < kTwoDots ? NameSoFar(name + 1) : kProperName;
}

}  // namespace

bool Glob::Characters::has(char32_t character) const {
  if (character == '/') return slash;
  return negated != std::any_of(ranges.begin(), ranges.end(), [&](const auto& range) {
           return character >= range.first && character <= range.second;
         });
}

Glob::Glob(std::string_view normalised)
    : prefix_(normalised.substr(0, normalised.find_first_of("*?["))), states_(1) {
  const auto step = [&](Characters on) {
    states_.back().steps.push_back({std::move(on), states_.size()});
    states_.emplace_back();
  };
  const auto repeat = [&](Characters on) {
    states_.back().steps.push_back({std::move(on), states_.size() - 1});
    states_.back().skips.push_back(states_.size());
    states_.emplace_back();
  };
  for (auto text = normalised; !text.empty();) {
    const bool starts_name = text.data() == normalised.data() || *(text.data() - 1) == '/';
    const auto stars = std::min(text.find_first_not_of('*'), text.size());
    const auto bracket = text[0] == '[' ? bracket_length(text) : 0;
    if (stars > 1 && starts_name && text.substr(stars).starts_with('/')) {
      // `**/` also stands for no folder at all.
      states_.back().skips = {states_.size(), states_.size() + 2};
      states_.emplace_back();
      repeat(any_at_all());
      step(only('/'));
      text.remove_prefix(stars + 1);
    } else if (stars > 0) {
      repeat(stars > 1 ? any_at_all() : any_in_a_name());
      text.remove_prefix(stars);
    } else if (bracket > 0) {
      step(members_of(text.substr(1, bracket - 2)));
      text.remove_prefix(bracket);
    } else {
      const auto character = take_character(text);
      step(character == '?' ? any_in_a_name() : only(character));
    }
  }
  states_.back().accepts = true;
  if (prefix_.size() == normalised.size()) {
    step(only('/'));
    repeat(any_at_all());
    states_.back().accepts = true;
  }
}

bool Glob::matches(std::string_view path) const {
  if (!path.starts_with(prefix_)) return false;
  std::vector<char> now(states_.size());
  std::vector<char> next(states_.size());
  now[0] = 1;
  for (;;) {
    const bool ended = path.empty();
    const auto character = ended ? 0 : take_character(path);
    for (std::size_t i = 0; i < states_.size(); ++i) {
      if (std::exchange(now[i], 0) == 0) continue;
      if (ended && states_[i].accepts) return true;
      for (const auto to : states_[i].skips) now[to] = 1;
      for (const auto& [on, to] : states_[i].steps) {
        if (on.has(character)) next[to] = 1;
      }
    }
    if (ended) return false;
    now.swap(next);
  }
}

// Searches both automata at once, breadth first, so that the witness is short.
std::optional<std::string> Glob::common_path(const Glob& other, std::size_t& steps) const {
  struct Place {
    std::size_t mine, theirs;
    NameSoFar name;
    std::size_t from;
    char32_t by;  // 0 for a skip.
  };
  std::deque<Place> places{{0, 0, kEmptyName, 0, 0}};
  std::unordered_set<std::size_t> seen{0};
  const auto reach = [&](const Place& place) {
    if (seen.insert((place.mine * other.states_.size() + place.theirs) * 4 + place.name).second) {
      places.push_back(place);
    }
  };
  for (std::size_t at = 0; at < places.size(); ++at, ++steps) {
    const auto here = places[at];
    const auto& mine = states_[here.mine];
    const auto& theirs = other.states_[here.theirs];
    if (mine.accepts && theirs.accepts && here.name == kProperName) {
      std::string path;
      for (auto back = at; back > 0; back = places[back].from) {
        if (places[back].by != 0) path.insert(0, bytes_of(places[back].by));
      }
      return path;
    }
    for (const auto to : mine.skips) reach({to, here.theirs, here.name, at, 0});
    for (const auto to : theirs.skips) reach({here.mine, to, here.name, at, 0});
    for (const auto& my_step : mine.steps) {
      for (const auto& their_step : theirs.steps) {
        for (const auto character : shared_characters(my_step.on, their_step.on)) {
          if (const auto name = after(here.name, character))
            reach({my_step.to, their_step.to, *name, at, character});
        }
      }
    }
  }
  return std::nullopt;
}

std::optional<std::string> Glob::matched_folder_of(const Glob& other) const {
  const auto& spelled = other.prefix_;
  for (auto slash = spelled.find('/'); slash != std::string::npos; slash = spelled.find('/', slash + 1)) {
    if (matches(spelled.substr(0, slash))) return spelled.substr(0, slash);
  }
  return std::nullopt;
}

std::optional<std::string> Glob::overlap(const Glob& other) const {
  std::size_t steps = 0;
  return overlap(other, steps);
}

std::optional<std::string> Glob::overlap(const Glob& other, std::size_t& steps) const {
  if (!prefix_.starts_with(other.prefix_) && !other.prefix_.starts_with(prefix_)) return std::nullopt;
  if (auto path = common_path(other, steps)) return path;
  if (auto folder = matched_folder_of(other)) return folder;
  return other.matched_folder_of(*this);
}

bool owns(const Strings& globs, std::string_view path) {
  return std::any_of(globs.begin(), globs.end(), [&](const auto& glob) { return Glob(glob).matches(path); });
}

Result<std::optional<Overlap>> overlap(const Strings& left, const Strings& right) {
  std::size_t steps = 0;
  const std::vector<Glob> theirs(right.begin(), right.end());
  for (const auto& text : left) {
    const Glob mine(text);
    for (std::size_t i = 0; i < right.size(); ++i) {
      if (steps > kMostOverlapSteps) {
        return fail("the owned paths take more than ", kMostOverlapSteps,
                    " steps to compare; use fewer globs, or start each with its folder");
      }
      if (auto path = mine.overlap(theirs[i], steps)) return Overlap{text, right[i], std::move(*path)};
    }
  }
  return std::nullopt;
}

}  // namespace lanekeep::evidence
