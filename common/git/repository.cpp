#include "common/git/repository.hpp"

#include <climits>

#include "common/sys/file.hpp"
#include "common/sys/path.hpp"

namespace lanekeep::git {
namespace {

// A `.git` or `commondir` file holds one path, relative to its own folder.
Result<std::string> follow_pointer(const std::string& file, std::string_view prefix) {
  auto text = TRY(read_file(file, std::size_t{2} * PATH_MAX));
  text.erase(text.find_last_not_of("\r\n") + 1);
  if (!text.starts_with(prefix)) return fail(file, " does not name a git folder; repair or remove it");
  auto target = real_path(path_join(parent_of(file), text.substr(prefix.size())));
  if (!target) return fail(file, " names a git folder that is gone; try `git worktree repair`");
  return target;
}

}  // namespace

Result<Repository> repository_at(const std::string& worktree) {
  Repository repository{.worktree = TRY(real_path(worktree))};
  const auto dot_git = path_join(repository.worktree, ".git");
  repository.git_folder = TRY(is_folder(dot_git) ? real_path(dot_git) : follow_pointer(dot_git, "gitdir: "));
  if (!path_exists(repository.git_folder + "/HEAD")) {
    return fail(repository.git_folder, " is not a git folder: it has no HEAD; run `git init` to make it one");
  }
  const auto pointer = repository.git_folder + "/commondir";
  repository.common_folder = path_exists(pointer) ? TRY(follow_pointer(pointer, "")) : repository.git_folder;
  return repository;
}

Result<Repository> find_repository(const std::string& folder) {
  const auto start = TRY(real_path(folder));
  for (auto here = start;; here = parent_of(here)) {
    if (path_exists(path_join(here, ".git"))) return repository_at(here);
    if (here == "/") break;
  }
  return tl::unexpected(
      Error{concat(start, " is not in a git repository; change to one, or run `git init` here"), ENOENT});
}

}  // namespace lanekeep::git
