#include "broker/lane_reach.hpp"

#include <algorithm>

#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "common/sys/spawn.hpp"

namespace lanekeep::broker {

LaneReach::LaneReach(const Setting& setting) : search_path_(variable(setting.environment, "PATH")) {
  auto places = setting.writable;
  places.push_back(setting.worktree);
  for (const auto& place : places) {
    if (place.empty()) continue;
    const auto path = path_join(setting.worktree, place);
    places_.push_back(resolve_path(path).value_or(path));
  }
}

bool LaneReach::touches(const std::string& path) const {
  constexpr int kMostLinks = 40;  // As in the kernel.
  auto ahead = split(path, '/');
  std::string here = "/";
  for (int links = 0; !ahead.empty();) {
    const auto name = ahead.front();
    ahead.erase(ahead.begin());
    if (name == ".") continue;
    const auto next = name == ".." ? parent_of(here) : path_join(here, name);
    if (std::ranges::any_of(places_, [&](const auto& place) { return is_within(next, place); })) return true;
    const auto target = read_link(next);
    if (!target) {
      here = next;
      continue;
    }
    if (++links > kMostLinks) return true;
    if (target->starts_with('/')) here = "/";
    const auto names = split(*target, '/');
    ahead.insert(ahead.begin(), names.begin(), names.end());
  }
  return false;
}

Environment LaneReach::safe_environment(const Environment& environment) const {
  Environment safe;
  for (const auto& [name, value] : environment) {
    auto pieces = split(value, ':');
    const auto removed = std::erase_if(pieces, [&, is_path = name == "PATH"](const std::string& piece) {
      return piece.starts_with('/') ? touches(piece) : is_path;
    });
    if (removed == 0 || !pieces.empty()) safe[name] = removed == 0 ? value : join(pieces, ":");
  }
  return safe;
}

Result<std::string> LaneReach::program(const std::string& name) const {
  const auto folders =
      name.starts_with('/') ? parent_of(name) : variable(safe_environment({{"PATH", search_path_}}), "PATH");
  const auto path = find_program(name_of(name), folders);
  if (!path) return fail("there is no program ", printable(name), " on the host, outside the work tree");
  if (touches(*path)) {
    return fail(printable(*path), " leads to where the lane can write; install it somewhere else");
  }
  return *path;
}

}  // namespace lanekeep::broker
