#include "lane/run/hidden_history.hpp"

#include "common/git/host_git.hpp"
#include "common/sys/path.hpp"
#include "evidence/tree/snapshot.hpp"
#include "lane/workspace/transfer/hidden_paths.hpp"
#include "lane/workspace/transfer/path_rules.hpp"

namespace lanekeep::run {
namespace {

// Every lane that hides something waits for this, and a long history takes minutes.
constexpr std::chrono::milliseconds kTimeToSearch{500};

// Adds the files at or below `paths` that are in the index or in any commit. False if git could not tell.
bool find_in_git(const evidence::Scope& scope, const Strings& paths, std::set<std::string>& found) {
  const auto& repository = scope.checkout.repository;
  const auto git =
      git::HostGit::open(repository.git_folder, {scope.checkout.top}, git::HostGit::Obeys::kRepository);
  const auto ask = [&](Strings arguments) -> Result<> {
    arguments.insert(arguments.end(), paths.begin(), paths.end());
    const auto program = TRY(TRY(git).program({.arguments = arguments,
                                               .work_tree = repository.worktree,
                                               .variables = {{"GIT_LITERAL_PATHSPECS", "1"}}}));
    for (const auto& path : split(TRY(output_of(program, {.timeout = kTimeToSearch})), '\0'))
      found.insert(path_join(scope.root, path));
    return {};
  };
  return ask({"ls-files", "-z", "--"}) &&
         ask({"log", "--all", "--reflog", "--full-history", "--no-renames", "--root", "--diff-filter=A",
              "--format=", "--name-only", "-z", "--"});
}

}  // namespace

Strings warnings_on_history(const evidence::Baseline& baseline, const wire::Boundary& boundary) {
  if (boundary.hide.empty()) return {};
  const auto hidden = transfer::HiddenPaths::of(baseline, boundary);
  std::set<std::string> found;
  bool is_complete = true;
  for (const auto& scope : baseline.snapshot().scopes) {
    const auto prefix = scope.root.empty() ? "" : scope.root + '/';
    Strings paths;
    for (const auto& path : hidden.asked_for()) {
      if (path.starts_with(prefix)) paths.push_back(path.substr(prefix.size()));
    }
    if (!paths.empty()) is_complete = find_in_git(scope, paths, found) && is_complete;
  }
  if (!found.empty()) {
    return {concat("WARNING: the lane can still read these hidden files from git's history: ",
                   transfer::some_of({found.begin(), found.end()}))};
  }
  if (is_complete) return {};
  return {
      "git's history was not searched to its end; a hidden file that was ever committed can be read there"};
}

}  // namespace lanekeep::run
