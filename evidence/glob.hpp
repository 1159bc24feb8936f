// Owned paths. `*`, `?` and `[...]` stay within a name, `**` crosses folders, and a glob without any of
// them owns the path that it names and all below it. Globs are anchored at the work tree's root.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/sys/result.hpp"

namespace lanekeep::evidence {

inline constexpr std::size_t kLongestGlob = 1024;

// A glob as typed (`./src/`, `src\parser`) in its plain form, or why it cannot be one.
Result<std::string> normalise_glob(std::string_view typed);

// What to type, or store, so that `normalise_glob` gives `normalised` again: `!x` would be a negation.
std::string as_typed(const std::string& normalised);

// A glob that owns `path`, whatever bytes it holds.
std::string glob_for(std::string_view path);

// A glob as an automaton over characters. Matching and overlap both run it, so they cannot disagree.
class Glob {
 public:
  explicit Glob(std::string_view normalised);

  [[nodiscard]] bool matches(std::string_view path) const;
  // A path that both match; else a folder that one spells out and the other matches.
  [[nodiscard]] std::optional<std::string> overlap(const Glob& other) const;
  // The same, and adds the work that it took to `steps`.
  [[nodiscard]] std::optional<std::string> overlap(const Glob& other, std::size_t& steps) const;

  struct Characters {
    std::vector<std::pair<char32_t, char32_t>> ranges;
    bool negated = false;
    bool slash = false;

    [[nodiscard]] bool has(char32_t character) const;
  };

 private:
  struct Step {
    Characters on;
    std::size_t to;
  };
  struct State {
    std::vector<Step> steps;
    std::vector<std::size_t> skips;  // Later states that are reached without a character.
    bool accepts = false;
  };

  [[nodiscard]] std::optional<std::string> common_path(const Glob& other, std::size_t& steps) const;
  [[nodiscard]] std::optional<std::string> matched_folder_of(const Glob& other) const;

  std::string prefix_;  // What comes before the first wildcard.
  std::vector<State> states_;
};

// Whether any of the normalised `globs` matches `path`. For many paths, keep Glob objects instead.
bool owns(const Strings& globs, std::string_view path);

struct Overlap {
  std::string left;
  std::string right;
  std::string path;  // The witness.
};

// The first pair of normalised globs, one from each side, that overlap. Fails where that takes too long to
// tell.
Result<std::optional<Overlap>> overlap(const Strings& left, const Strings& right);

}  // namespace lanekeep::evidence
