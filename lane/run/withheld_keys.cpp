#include "lane/run/withheld_keys.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "broker/key_source.hpp"
#include "common/sys/file.hpp"
#include "common/sys/path.hpp"

namespace lanekeep::run {

void remember_keys(Task& task) {
  for (const auto& secret : task.policy.broker.secrets) task.known_keys.emplace(secret.name, secret.from);
}

void withdraw_keys(Task& task) {
  remember_keys(task);
  task.policy.broker.secrets.clear();
}

KeyPlaces places_of_keys(const Task& task, const Environment& environment) {
  KeyPlaces places;
  for (const auto& [name, from] : task.known_keys) {
    const broker::Secret secret{.name = name, .from = from};
    places.variables.push_back(name);
    if (from.starts_with("op://")) continue;
    if (const auto file = broker::key_file_of(secret, environment)) {
      places.files.push_back(resolve_path(*file).value_or(*file));
      // A pipe gives its key only once, and that is the broker's.
      if (struct stat status{}; ::stat(file->c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    } else {
      places.variables.push_back(from.substr(from.find(':') + 1));
    }
    const auto key = broker::resolve_key(secret, {.environment = environment});
    if (key && key->size() >= broker::kShortestSought) places.values.push_back(*key);
  }
  // A key may have a second name.
  for (const auto& [name, value] : environment) {
    const auto is_held = [&held = value](const std::string& key) { return contains(held, key); };
    if (std::ranges::any_of(places.values, is_held)) places.variables.push_back(name);
  }
  return places;
}

Result<> check_none_is_copied(const Task& task, const Strings& key_files) {
  const auto& tree = task.repository.worktree;
  const auto& origin = task.origin.empty() ? tree : task.origin;
  for (const auto& file : key_files) {
    if (!is_within(file, origin)) continue;
    const auto carries_it = [&](const std::string& path) { return is_within(file, path_join(origin, path)); };
    const bool in_new_tree = origin != tree && (path_exists(tree + file.substr(origin.size())) ||
                                                std::ranges::any_of(task.policy.carry, carries_it));
    if (in_new_tree || task.place == registry::Place::kVm) {
      return fail("the key in ", file, " could be copied into the lane; keep it outside the work tree");
    }
  }
  return {};
}

}  // namespace lanekeep::run
