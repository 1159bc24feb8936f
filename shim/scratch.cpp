#include "shim/scratch.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "shim/birth.hpp"

namespace lanekeep::shim {
namespace {

// The way to a folder of the host's that is shown below `folder` crosses onto another filesystem.
bool is_held_by(std::string path, const std::string& folder) {
  struct stat status = {};
  if (!is_within(path, folder) || ::stat(folder.c_str(), &status) != 0) return false;
  for (const auto device = status.st_dev; is_within(path, folder); path = parent_of(path)) {
    if (::stat(path.c_str(), &status) == 0 && status.st_dev != device) return false;
  }
  return true;
}

}  // namespace

bool Scratch::belongs_to_lane(const std::string& path) const {
  return is_within(path, card_.worktree) || is_within(path, card_.git_folder) ||
         is_within(path, card_.common_folder);
}

bool Scratch::is_private(const std::string& path) const {
  return is_within(path, real_path(card_.home).value_or("")) ||
         is_within(path, real_path(card_.temp).value_or("")) ||
         std::ranges::any_of(split(card_.other_temps, ':'),
                             [&](const auto& other) { return is_held_by(path, other); });
}

// The verdict does not look into ignored folders, so it would miss a change to a clone that the operator
// keeps there. HOME is as old as the lane, and outlasts a follow-up.
bool Scratch::is_new(const std::string& path) const {
  if (!path_exists(path)) return true;
  const auto lane_began = birth_of(card_.home);
  return lane_began && birth_of(path) >= lane_began;
}

// By today's rules, which the lane may have changed. The verdict goes by those from before it, and so still
// finds a repository or a file that only a new rule hides.
bool Scratch::is_ignored(const std::string& path) const {
  // A rule for `.git` itself, such as `.*`, does not make the folder around it ignored.
  const auto dot_git = path.find("/.git/", card_.worktree.size());
  const auto asked = dot_git == std::string::npos ? path : path.substr(0, dot_git + 1);
  Invocation call{.environment = {{"HOME", card_.home}, {"PATH", variable("PATH")}}};
  // Outermost first: a submodule has rules of its own.
  for (auto end = card_.worktree.size(); end < asked.size() - 1; end = asked.find('/', end + 1)) {
    call.globals = {"-C", asked.substr(0, end)};
    if (path_exists(call.globals[1] + "/.git") && lookups_.output(call, {"check-ignore", "-q", asked}))
      return true;
  }
  return false;
}

bool Scratch::holds(const std::string& path) const {
  // A symlink that is left in a resolved path leads to something that git would make.
  if (read_link(path)) return false;
  if (!belongs_to_lane(path)) return is_private(path);
  if (is_within(path, card_.git_folder) || is_within(path, card_.common_folder)) return false;
  const auto dot_git = path.rfind("/.git/");
  const bool in_git_folder = dot_git != std::string::npos && dot_git >= card_.worktree.size();
  return is_new(path) && (!in_git_folder || is_new(path.substr(0, dot_git + 5))) && is_ignored(path);
}

bool Scratch::holds(const Target& target) const {
  auto paths = target.paths;
  paths.erase(std::unique(paths.begin(), paths.end()), paths.end());
  return !paths.empty() && !target.sends && std::ranges::all_of(paths, [&](const std::string& path) {
    return holds(is_folder(path) || path == target.repository ? path + '/' : path);
  });
}

}  // namespace lanekeep::shim
