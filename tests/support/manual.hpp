// The code in the manual, for tests that run it.
#pragma once

#include "tests/support/workspace.hpp"

namespace lanekeep::test {

// The page's fenced blocks in `language`, in order.
inline Strings snippets_of(std::string_view page, std::string_view language) {
  const auto text = must(read_file(source_path(page)));
  const auto opening = concat("\n```", language, '\n');
  Strings snippets;
  for (auto at = text.find(opening); at != std::string::npos; at = text.find(opening, at)) {
    at += opening.size();
    snippets.push_back(text.substr(at, text.find("\n```\n", at) + 1 - at));
  }
  return snippets;
}

}  // namespace lanekeep::test
