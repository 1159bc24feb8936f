#include "lane/workspace/host_paths.hpp"

#include <algorithm>
#include <deque>
#include <filesystem>
#include <set>

#include "common/git/user_files.hpp"
#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/sys/symlinks.hpp"
#include "evidence/git/checkout.hpp"

namespace lanekeep::workspace {
namespace {

namespace fs = std::filesystem;

// Calls `visit` with each entry of `roots`, and of the folders for which it returns true, nearest first. What
// the operator cannot list, no program of theirs finds by listing either.
template <typename Visit>
void search(const Strings& roots, const Visit& visit) {
  std::deque<std::pair<std::string, int>> folders;
  for (const auto& root : roots) folders.emplace_back(root, 1);
  for (std::size_t done = 0; !folders.empty() && done < kMostFoldersSearched; ++done, folders.pop_front()) {
    const auto [folder, depth] = folders.front();
    std::error_code error;
    for (fs::directory_iterator entry(folder, error); entry != fs::directory_iterator();
         entry.increment(error)) {
      const bool is_link = entry->is_symlink(error);
      const bool is_real_folder = !is_link && entry->is_directory(error);
      if (visit(entry->path().string(), is_link, depth) && is_real_folder)
        folders.emplace_back(entry->path().string(), depth + 1);
    }
  }
}

class LiveSettings {
 public:
  LiveSettings(const std::string& worktree, const Environment& environment)
      : worktree_(worktree), environment_(environment), home_(variable(environment, "HOME")) {}

  std::vector<HostPath> find() {
    auto configs = git::config_files_outside(environment_);
    for (const auto& file : Strings(configs)) {
      for (auto& included : evidence::files_included_by(file)) configs.push_back(std::move(included));
    }
    for (const auto& file : configs) add(file, "git, which takes your settings from it");
    if (!home_.starts_with('/')) return std::move(found_);

    const auto config_folder = parent_of(parent_of(git::user_file(environment_, "config")));
    if (is_within(worktree_, resolve_path(config_folder).value_or(config_folder)))
      found_.push_back({"", concat("whatever reads ", shown(config_folder))});
    add_link(config_folder);
    search({config_folder}, [&](const std::string& path, bool is_link, int depth) {
      if (is_link) add_link(path);
      return depth < 3 && path != worktree_;
    });
    search({home_}, [&](const std::string& path, bool is_link, int depth) {
      const auto below = path.substr(home_.size() + (home_.ends_with('/') ? 0 : 1));
      if ((!below.starts_with('.') && !is_within(below, "bin")) || below == ".cache") return false;
      if (is_link) add_link(path);
      return (depth == 1 || below == ".local/bin") && path != config_folder && path != worktree_;
    });
    return std::move(found_);
  }

 private:
  [[nodiscard]] std::string shown(const std::string& path) const {
    return is_within(path, home_) && home_ != "/" ? '~' + path.substr(home_.size()) : path;
  }

  void add_link(const std::string& link) {
    const bool is_program = name_of(link) == "bin" || name_of(parent_of(link)) == "bin";
    add(link, concat("way of ", shown(link), ", which leads there"), is_program);
  }

  void add(const std::string& start, const std::string& user, bool is_program = false) {
    for (const auto& step : way_to(start)) {
      if (!is_within(step, worktree_) || contains(step.substr(worktree_.size()) + '/', "/.git/")) continue;
      const auto path = relative(step);
      if (std::ranges::count(found_, path, &HostPath::path) > 0) continue;
      std::error_code unknown;
      if (fs::is_other(step, unknown)) continue;  // A socket or a pipe holds no settings.
      auto held = step;
      while (read_link(held) || !path_exists(held)) held = parent_of(held);
      found_.push_back({path, user, is_program ? "" : relative(held)});
    }
  }

  [[nodiscard]] std::string relative(const std::string& path) const {
    return path.substr(std::min(path.size(), worktree_.size() + 1));
  }

  const std::string& worktree_;
  const Environment& environment_;
  std::string home_;
  std::vector<HostPath> found_;
};

// Git notes each linked work tree by the path of its `.git`, which may be relative to that note.
void add_linked_trees(const git::Repository& repository, Strings& trees) {
  if (name_of(repository.common_folder) == ".git") trees.push_back(parent_of(repository.common_folder));
  const auto notes = repository.common_folder + "/worktrees";
  for (const auto& name : list_folder(notes).value_or(Strings{})) {
    const auto note = path_join(notes, name);
    if (const auto dot_git = read_file(note + "/gitdir"))
      trees.push_back(parent_of(path_join(note, trim(*dot_git))));
  }
  std::erase(trees, repository.worktree);
}

}  // namespace

std::vector<HostPath> live_settings_in(const std::string& worktree, const Environment& environment) {
  return LiveSettings(worktree, environment).find();
}

Strings other_work_trees_in(const evidence::Baseline& baseline) {
  const auto& worktree = baseline.repository().worktree;
  Strings trees;
  for (const auto& scope : baseline.ignore_scopes()) {
    if (const auto repository = git::repository_at(path_join(worktree, scope.root))) {
      Strings its;
      add_linked_trees(*repository, its);
      trees.insert(trees.end(), its.begin(), its.end());
    }
  }
  Strings ignored;
  for (const auto& folder : baseline.ignored_folders()) {
    if (name_of(folder) != "node_modules") ignored.push_back(path_join(worktree, folder));
  }
  // Deeper down, a clone is most often a build's own, as with CMake's FetchContent, and must stay writable.
  search(ignored, [&](const std::string& path, bool /*is_link*/, int depth) {
    if (name_of(path) != ".git") return depth < 3;
    const auto found = git::repository_at(parent_of(path));
    if (found && (depth < 3 || found->git_folder != found->common_folder)) trees.push_back(found->worktree);
    return false;
  });

  std::set<std::string> inside;
  for (const auto& tree : trees) {
    const auto real = real_path(tree).value_or(worktree);
    if (real != worktree && is_within(real, worktree)) inside.insert(real.substr(worktree.size() + 1));
  }
  return {inside.begin(), inside.end()};
}

}  // namespace lanekeep::workspace
