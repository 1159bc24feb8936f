#include "lane/run/withheld_keys.hpp"

#include <algorithm>

#include "broker/key_source.hpp"
#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "lane/workspace/workspace.hpp"

namespace lanekeep::run {

void remember_keys(Task& task) {
  for (const auto& secret : task.policy.broker.secrets) {
    // The others come from no variable, and from no file that a lane could be shown.
    if (secret.credential == broker::Credential::kKey) task.known_keys.emplace(secret.name, secret.from);
  }
}

void withdraw_keys(Task& task) {
  remember_keys(task);
  task.policy.broker.secrets.clear();
}

std::vector<broker::Secret> known_secrets(const Task& task) {
  std::vector<broker::Secret> secrets;
  secrets.reserve(task.known_keys.size());
  for (const auto& [name, from] : task.known_keys) secrets.push_back({.name = name, .from = from});
  return secrets;
}

Result<> check_no_key_is_copied(const Task& task) {
  const auto& tree = task.repository.worktree;
  const auto& origin = task.origin.empty() ? tree : task.origin;
  for (const auto& secret : known_secrets(task)) {
    const auto named = broker::key_file_of(secret, current_environment());
    if (!named) continue;
    const auto file = resolve_path(*named).value_or(*named);
    if (!is_within(file, origin)) continue;
    const auto carries_it = [&](const std::string& path) { return is_within(file, path_join(origin, path)); };
    const bool in_new_tree = origin != tree && (path_exists(tree + file.substr(origin.size())) ||
                                                std::ranges::any_of(task.policy.carry, carries_it));
    if (in_new_tree || workspace::traits_of(task.place).is_copy) {
      return fail("the key in ", file, " could be copied into the lane; keep it outside the work tree");
    }
  }
  return {};
}

}  // namespace lanekeep::run
