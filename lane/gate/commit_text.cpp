#include "lane/gate/commit_text.hpp"

#include <algorithm>

#include "common/sys/quote.hpp"
#include "common/sys/text.hpp"

namespace lanekeep::gate {

std::string plain_message(std::string_view message) {
  std::string text;
  while (!message.empty()) {
    auto line = std::string(message.substr(0, message.find('\n')));
    message.remove_prefix(std::min(message.size(), line.size() + 1));
    // Git allows blanks around a trailer's key.
    const auto key = to_lower(trim(line.substr(0, line.find(':'))));
    if (contains(line, ":") && (key == "lane-run" || key == "lane-patch")) continue;
    if (line.ends_with('\r')) line.pop_back();
    for (std::size_t start = 0; start <= line.size();) {
      const auto tab = std::min(line.find('\t', start), line.size());
      text += printable(line.substr(start, tab - start)) + (tab < line.size() ? '\t' : '\n');
      start = tab + 1;
    }
  }
  return trim(text).empty() ? "(no message)\n" : concat(trim(text), '\n');
}

std::string author_date_in(std::string_view header) {
  for (const auto& line : split(header, '\n')) {
    const auto words = split(line, ' ');
    if (words.size() < 3 || words[0] != "author") continue;
    const auto &seconds = words[words.size() - 2], &zone = words.back();
    const bool is_date = seconds.size() <= 10 && parse_number(seconds) && zone.size() == 5 &&
                         contains("+-", zone.substr(0, 1)) && parse_number(zone.substr(1));
    return is_date ? concat('@', seconds, ' ', zone) : "";
  }
  return {};
}

}  // namespace lanekeep::gate
