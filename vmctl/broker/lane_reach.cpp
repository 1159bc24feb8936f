#include "vmctl/broker/lane_reach.hpp"

#include <algorithm>

#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "common/sys/spawn.hpp"

namespace lanekeep::broker {

LaneReach::LaneReach(const Setting& setting) {
  auto places = setting.writable;
  places.push_back(setting.worktree);
  for (const auto& place : places) {
    if (place.empty()) continue;
    const auto path = path_join(setting.worktree, place);
    places_.push_back(resolve_path(path).value_or(path));
  }
  auto folders = split(variable(setting.environment, "PATH"), ':');
  std::erase_if(folders, [&](const auto& folder) { return !folder.starts_with('/') || touches(folder); });
  search_path_ = join(folders, ":");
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

Result<std::string> LaneReach::program(const std::string& name) const {
  const auto path =
      name.starts_with('/') ? find_program(name_of(name), parent_of(name)) : find_program(name, search_path_);
  if (!path) return fail("there is no program ", printable(name), " on the host, outside the work tree");
  if (touches(*path)) {
    return fail(printable(*path), " leads to where the lane can write; install it somewhere else");
  }
  return *path;
}

}  // namespace lanekeep::broker
