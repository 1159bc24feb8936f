#include "common/sys/symlinks.hpp"

#include <algorithm>

#include "common/sys/file.hpp"
#include "common/sys/path.hpp"

namespace lanekeep {

Strings way_to(const std::string& path) {
  constexpr int kMostLinksFollowed = 40;  // As the kernel allows.
  Strings way;
  std::string here = "/";
  auto ahead = split(path, '/');
  std::ranges::reverse(ahead);
  while (!ahead.empty() && std::ssize(way) < kMostLinksFollowed) {
    const auto name = std::move(ahead.back());
    ahead.pop_back();
    const auto next = name == "." ? here : name == ".." ? parent_of(here) : path_join(here, name);
    const auto target = read_link(next);
    if (!target) {
      here = next;
      continue;
    }
    way.push_back(next);
    if (target->starts_with('/')) here = "/";
    const auto names = split(*target, '/');
    ahead.insert(ahead.end(), names.rbegin(), names.rend());
  }
  way.push_back(here);
  return way;
}

}  // namespace lanekeep
