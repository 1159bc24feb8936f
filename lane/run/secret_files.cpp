#include "lane/run/secret_files.hpp"

#include <algorithm>
#include <set>

#include "common/secrets/file_names.hpp"
#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "lane/workspace/transfer/hidden_paths.hpp"
#include "lane/workspace/workspace.hpp"

namespace lanekeep::run {
namespace {

constexpr std::size_t kMostSecretFilesNamed = 10;

bool has_secret_name(std::string_view path) { return secrets::kind_of_secret_file(path).has_value(); }

void add_real_paths(Strings& to, const Strings& paths) {
  for (const auto& path : paths) {
    if (auto real = real_path(path)) to.push_back(std::move(*real));
  }
}

// What the baseline does not have: the paths that the operator named, each with what lies directly in it.
Strings named_for_the_lane(const Task& task) {
  auto paths = task.policy.boundary.read;
  paths.insert(paths.end(), task.policy.boundary.write.begin(), task.policy.boundary.write.end());
  for (const auto& path : task.policy.carry) paths.push_back(path_join(task.repository.worktree, path));
  for (const auto& folder : Strings(paths)) {
    for (const auto& name : list_folder(folder).value_or(Strings{})) paths.push_back(path_join(folder, name));
  }
  return paths;
}

// Absolute paths. They may be gone, hidden, or links that lead nowhere in the lane.
std::set<std::string> files_with_secret_names(const Task& task, const evidence::Baseline& baseline) {
  const auto& tree = task.repository.worktree;
  std::set<std::string> files;
  for (const auto& path : baseline.files_named(has_secret_name)) {
    // A VM gets an ignored file only if it is carried.
    const auto carries_it = [&](const std::string& carried) { return is_within(path, carried); };
    if (!workspace::traits_of(task.place).starts_afresh || !baseline.ignores(path) ||
        std::ranges::any_of(task.policy.carry, carries_it)) {
      files.insert(path_join(tree, path));
    }
  }
  for (const auto& paths : {named_for_the_lane(task), task.changed_before}) {
    for (const auto& path : paths) {
      if (has_secret_name(path)) files.insert(path_join(tree, path));
    }
  }
  return files;
}

// The length of the longest of `folders` that holds `path`; 0 if none does.
std::size_t closest_holder(const Strings& folders, std::string_view path) {
  std::size_t longest = 0;
  for (const auto& folder : folders) {
    if (is_within(path, folder)) longest = std::max(longest, folder.size());
  }
  return longest;
}

Strings readable_secret_files(const Task& task, const wire::Plan& plan, const evidence::Baseline& baseline,
                              bool hiding_works) {
  const auto files = files_with_secret_names(task, baseline);
  if (files.empty()) return {};
  Strings shown, hidden, readable;
  for (const auto& paths : {Strings{plan.worktree}, plan.boundary.read, plan.boundary.write})
    add_real_paths(shown, paths);
  if (hiding_works) {
    add_real_paths(hidden, plan.boundary.hide);
    add_real_paths(hidden, plan.unseen);
    // The guard is not told to hide what a copy has never had.
    if (!plan.copy.tree.empty() && !task.policy.boundary.hide.empty())
      add_real_paths(hidden, transfer::HiddenPaths::of(baseline, task.policy.boundary).for_guard({}));
  }
  for (const auto& file : files) {
    const auto real = real_path(file);
    if (real && !is_folder(*real) && closest_holder(shown, *real) > closest_holder(hidden, *real))
      readable.push_back(file);
  }
  return readable;
}

// As --hide takes it, which is from the folder that the lane was started in.
std::string as_typed_in(std::string folder, const std::string& file, const std::string& tree) {
  if (!is_within(file, tree) || !is_within(folder, tree)) return file;
  std::string up;
  for (; !is_within(file, folder); folder = parent_of(folder)) up += "../";
  const auto path = up + file.substr(std::min(file.size(), folder.size() + 1));
  return path.starts_with('-') || path.starts_with('~') ? "./" + path : path;
}

}  // namespace

void add_caveats(wire::Contract& contract, const wire::Contract& caveats) {
  for (const auto& caveat : caveats) {
    const auto row = std::ranges::find(contract, caveat.name, &wire::Protection::name);
    if (row == contract.end()) {
      contract.push_back(caveat);
    } else if (row->status == wire::Status::kEnforced) {
      *row = caveat;
    } else {
      row->detail = concat(caveat.detail, "; ", row->detail);
    }
  }
}

void note_secret_files(wire::Contract& contract, const Task& task, const wire::Plan& plan,
                       const evidence::Baseline& baseline) {
  const auto row = std::ranges::find(contract, "secrets", &wire::Protection::name);
  if (row == contract.end()) return;
  // A copy lacks what is hidden, whatever its guard can do.
  const auto hiding = std::ranges::find(contract, "hidden", &wire::Protection::name);
  const bool hiding_works = workspace::traits_of(task.place).is_copy || hiding == contract.end() ||
                            hiding->status != wire::Status::kOff;
  const auto files = readable_secret_files(task, plan, baseline, hiding_works);
  if (files.empty()) return;

  const auto& tree = task.repository.worktree;
  Strings names, flags;
  for (std::size_t i = 0; i < files.size() && i < kMostSecretFilesNamed; ++i) {
    names.push_back(is_within(files[i], tree) ? files[i].substr(tree.size() + 1) : files[i]);
    flags.push_back("--hide " + shell_quote(as_typed_in(task.folder, files[i], tree)));
  }
  if (row->status == wire::Status::kEnforced) row->status = wire::Status::kPartial;
  row->detail = printable(
      concat("the lane can read ", join(names, ", "),
             files.size() > names.size() ? concat(" and ", files.size() - names.size(), " more") : "",
             " (to prevent that, start it with ", join(flags, " "), "); it has ", row->detail));
}

}  // namespace lanekeep::run
