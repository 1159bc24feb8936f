// The rows of docs/reference/limits.md.
#pragma once

#include "tests/support/workspace.hpp"

namespace lanekeep::test {

struct DocumentedLimit {
  std::uint64_t figure = 0;  // In bytes or seconds, where it has a unit.
  std::string as_written;    // "64 KiB"
  std::string place;         // A folder or a file.
  std::string constant;
};

inline std::vector<DocumentedLimit> documented_limits() {
  const std::map<std::string, std::uint64_t> units{
      {"KiB", 1 << 10}, {"MiB", 1 << 20}, {"GiB", 1 << 30}, {"minutes", 60}};
  std::vector<DocumentedLimit> limits;
  for (const auto& line : split(must(read_file(source_path("docs/reference/limits.md"))), '\n')) {
    const auto cells = split(line, '|');
    if (!line.starts_with("| ") || cells.at(1) == " Limit ") continue;
    auto words = split(cells.at(1), ' ');
    std::erase(words.at(0), ',');
    const auto unit = units.find(words.back());
    const auto code = split(cells.at(3), '`');
    limits.push_back({std::stoull(words[0]) * (unit == units.end() ? 1 : unit->second), join(words, " "),
                      code.at(1), code.at(3)});
  }
  return limits;
}

inline DocumentedLimit documented(std::string_view place, std::string_view constant) {
  for (const auto& limit : documented_limits()) {
    if (limit.place == place && limit.constant == constant) return limit;
  }
  throw std::runtime_error(concat("docs/reference/limits.md has no row for ", constant, " in ", place));
}

// Whether `message` gives the limit, as the page does or as a plain number.
inline bool names(const std::string& message, const DocumentedLimit& limit) {
  return contains(message, ' ' + limit.as_written) || contains(message + ' ', concat(' ', limit.figure, ' '));
}

}  // namespace lanekeep::test
