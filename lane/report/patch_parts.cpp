#include "lane/report/patch_parts.hpp"

#include <algorithm>

namespace lanekeep::report {
namespace {

constexpr std::string_view kFileStart = "diff --git ";

// Git puts a name with unusual bytes in double quotes, with C's escapes.
std::string unquoted(std::string_view name) {
  if (!name.starts_with('"') || name.size() < 2) return std::string(name);
  name = name.substr(1, name.size() - 2);
  constexpr std::string_view kLetters = "abtnvfr";
  std::string path;
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (name[at] != '\\' || ++at == name.size()) {
      path += name[std::min(at, name.size() - 1)];
    } else if (name[at] >= '0' && name[at] <= '3' && at + 2 < name.size()) {
      path += static_cast<char>((name[at] - '0') * 64 + (name[at + 1] - '0') * 8 + (name[at + 2] - '0'));
      at += 2;
    } else {
      const auto letter = kLetters.find(name[at]);
      path += letter == std::string_view::npos ? name[at] : static_cast<char>('\a' + letter);
    }
  }
  return path;
}

std::string_view first_line(std::string_view text) { return text.substr(0, text.find('\n')); }

std::string path_of(std::string_view part) {
  constexpr std::string_view kRenamed = "\nrename to ";
  if (const auto at = part.find(kRenamed); at != std::string_view::npos) {
    return unquoted(first_line(part.substr(at + kRenamed.size())));
  }
  // Otherwise both names are the same, so the second is the line's second half, spaces and all.
  const auto names = first_line(part).substr(kFileStart.size());
  return unquoted(names.substr(std::min(names.size(), names.size() / 2 + 1))).erase(0, 2);
}

}  // namespace

std::map<std::string, std::string> split_patch(std::string_view patch) {
  std::map<std::string, std::string> parts;
  // No line of a file's content can look like this, since each has a mark before it.
  while (patch.starts_with(kFileStart)) {
    const auto part = patch.substr(0, std::min(patch.find("\ndiff --git "), patch.size() - 1) + 1);
    patch.remove_prefix(part.size());
    parts[path_of(part)] += part.substr(std::min(part.size(), first_line(part).size() + 1));
  }
  return parts;
}

}  // namespace lanekeep::report
