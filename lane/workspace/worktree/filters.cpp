#include "lane/workspace/worktree/filters.hpp"

#include <algorithm>
#include <limits>

#include "common/git/user_files.hpp"
#include "common/git/wildcard.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/install.hpp"
#include "common/sys/path.hpp"
#include "lane/workspace/transfer/tree.hpp"

namespace lanekeep::workspace {
namespace {

// The guard shows no file of the operator's, so these of their settings are given on the command line.
constexpr std::string_view kConvertingSettings =
    "filter.* core.autocrlf core.eol core.filemode core.symlinks core.ignorecase";

constexpr std::size_t kAnySize = std::numeric_limits<std::size_t>::max();

std::string each_terminated(const Strings& paths) { return join(paths, {"\0", 1}) + '\0'; }

}  // namespace

Result<Strings> GuardedFilters::filtered_among(const Strings& paths) const {
  const auto drivers = git::subsections(TRY(git_.listing())->settings, "filter");
  Strings filtered;
  if (drivers.empty() || paths.empty()) return filtered;
  const auto listed =
      TRY(git_.output({.arguments = {"check-attr", "--stdin", "-z", "filter"}, .work_tree = tree_.worktree},
                      each_terminated(paths)));
  std::size_t at = 0;
  const auto next = [&] {  // A value can be empty, so `split` would lose count.
    const auto end = std::min(listed.find('\0', at), listed.size());
    const auto begin = std::exchange(at, std::min(end + 1, listed.size()));
    return listed.substr(begin, end - begin);
  };
  while (at < listed.size()) {
    auto path = next();
    next();
    if (drivers.contains(next())) filtered.push_back(std::move(path));
  }
  return filtered;
}

Result<std::string> GuardedFilters::run(wire::Profile profile, const Strings& arguments,
                                        const Environment& variables, std::string_view input) const {
  const auto host = current_environment();
  const auto& settings = TRY(git_.listing())->settings;
  Program guard{
      .argv = {TRY(this_install()).bin("lane-guard")}, .environment = variables, .folder = tree_.worktree};
  for (const auto* name : {"HOME", "PATH", "LANG"}) guard.environment->emplace(name, variable(host, name));
  const auto add = [&](const Strings& words) {
    guard.argv.insert(guard.argv.end(), words.begin(), words.end());
  };

  auto attributes =
      git::value_of(settings, "core.attributesfile").value_or(git::user_file(host, "attributes"));
  if (attributes.starts_with("~/")) attributes.replace(0, 1, variable(host, "HOME"));
  if (attributes.starts_with('/') && path_exists(attributes)) add({"--read", attributes});
  for (const auto& path : boundary_.read) {
    if (!is_within(path, tree_.worktree)) add({"--read", path});
  }
  if (profile == wire::Profile::kLocked) add({"--profile", "locked"});
  if (boundary_.effort == wire::Effort::kBestEffort) add({"--best-effort"});

  add({"--", TRY(git::find_git_outside({tree_.worktree}, host)), "-c", "core.fsmonitor=false", "-c",
       "core.splitIndex=false", "-c", "core.attributesFile=" + attributes});
  for (const auto& [key, value] : git::without_credentials(settings)) {
    if (git::fits_any(kConvertingSettings, key)) add({"-c", value ? concat(key, '=', *value) : key});
  }
  add(arguments);
  return output_of(guard, {.input = input, .limit = kAnySize});
}

Result<> GuardedFilters::smudge() const {
  if (git::subsections(TRY(git_.listing())->settings, "filter").empty()) return {};
  const auto files = TRY(transfer::Tree::open(tree_.worktree));
  auto paths = TRY(filtered_among(
      split(TRY(git_.output({.arguments = {"ls-files", "-z"}, .work_tree = tree_.worktree})), '\0')));
  // A sparse checkout lacks some.
  std::erase_if(paths, [&](const std::string& path) {
    const auto status = files.examine(path).value_or(std::nullopt);
    return !status || !S_ISREG(status->st_mode);
  });
  if (paths.empty()) return {};

  // Git must note the new files' sizes, or it would take them for edited. Only the work tree can be written
  // behind the guard, so a copy of the index lies there meanwhile.
  const auto index = tree_.git_folder + "/index";
  const auto scratch = TRY(TempFolder::make(tree_.worktree + "/.lanekeep-checkout-"));
  const auto copy = name_of(scratch.path()) + "/index";
  TRY(write_file(files.full(copy), TRY(read_file(index, kAnySize))));
  for (const auto& path : paths) TRY(remove_tree(files.full(path)));
  const auto written = run(wire::Profile::kStandard, {"checkout-index", "--index", "-z", "--stdin"},
                           {{"GIT_INDEX_FILE", files.full(copy)}}, each_terminated(paths));
  if (!written) {
    return fail("a filter failed behind the guard, where it has no network and none of your files (",
                written.error().message.substr(0, 1000),
                "); fetch what it needs first, name its program with --read, or leave --worktree out");
  }
  TRY(write_file_atomic(index, TRY(read_all(TRY(files.open_to_read(copy)).get(), kAnySize)), 0644));
  // Of that index only the sizes and times are kept: its entries become HEAD's again.
  TRY(git_.output({.arguments = {"read-tree", "--reset", "HEAD"}, .work_tree = tree_.worktree}));
  return {};
}

Result<Strings> GuardedFilters::clean_after_all(const Strings& paths) const {
  auto filtered = TRY(filtered_among(paths));
  if (filtered.empty()) return filtered;
  // LFS stores what it cleans, and cannot write the git folder there.
  const Strings differing{"-c",           "lfs.storage=/tmp/lfs", "diff", "--name-only", "-z",
                          "--no-renames", "--ignore-submodules"};
  const auto listed = split(TRY(run(wire::Profile::kLocked, differing)), '\0');
  const std::set<std::string> modified(listed.begin(), listed.end());
  std::erase_if(filtered, [&](const std::string& path) { return modified.contains(path); });
  return filtered;
}

}  // namespace lanekeep::workspace
