// The commands that a lane may ask to have run with a key.
#pragma once

#include <optional>

#include "broker/rules.hpp"

namespace lanekeep::broker {

struct Binding {
  // An empty slot is `*`: any one word that does not start with '-'.
  std::vector<std::optional<std::string>> words;

  // Spaces part the words. Quotes keep a word together, and make a `*` plain; nothing else is special.
  static Result<Binding> parse(std::string_view text);
  [[nodiscard]] bool matches(const Strings& command) const;
};

struct Bound {
  const Secret* secret;
  std::string binding;
};

// The first binding that `command` matches.
std::optional<Bound> find_binding(const std::vector<Secret>& secrets, const Strings& command);

}  // namespace lanekeep::broker
