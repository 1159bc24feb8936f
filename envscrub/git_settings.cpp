#include "envscrub/git_settings.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "common/git/config.hpp"
#include "common/git/user_files.hpp"
#include "common/git/wildcard.hpp"
#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "common/sys/spawn.hpp"

namespace lanekeep::envscrub {
namespace {

constexpr auto kCarriedKeys = std::to_array<std::string_view>({
    // Who the user is, and whose repositories git may open.
    "user.name user.email author.name author.email committer.name committer.email safe.directory",
    // What counts as a change.
    "core.autocrlf core.eol core.safecrlf core.filemode core.symlinks core.ignorecase core.precomposeunicode "
    "core.trustctime core.checkstat core.whitespace core.checkroundtripencoding core.longpaths",
    // Without `process` and `required`, so that a filter that the lane lacks is a warning and not the end.
    "filter.*.clean filter.*.smudge",
    // How it is shown.
    "core.quotepath core.abbrev core.commentchar status.* color.* column.* advice.* i18n.* pretty.* "
    "format.pretty "
    "log.date log.decorate log.abbrevcommit log.follow log.mailmap grep.* blame.date blame.showemail "
    "branch.sort "
    "tag.sort versionsort.suffix diff.renames diff.renamelimit diff.algorithm diff.context diff.noprefix "
    "diff.mnemonicprefix diff.indentheuristic diff.colormoved diff.submodule diff.ignoresubmodules "
    "diff.*.xfuncname",
    // What scratch repositories start from.
    "init.defaultbranch pull.rebase pull.ff merge.conflictstyle",
});

// A file that git reads from its own place under XDG_CONFIG_HOME unless a setting names another.
struct CarriedFile {
  std::string_view key;
  std::string_view name;
};
constexpr std::array kCarriedFiles{CarriedFile{"core.excludesfile", "ignore"},
                                   CarriedFile{"core.attributesfile", "attributes"}};

bool is_carried(const git::Setting& setting) {
  if (setting.key.starts_with("alias.")) return setting.value && !setting.value->starts_with('!');
  return std::ranges::any_of(kCarriedKeys, [&](auto keys) { return git::fits_any(keys, setting.key); });
}

// Git looks under its own prefix, except that /usr's is /etc.
std::string system_config(const Environment& environment) {
  if (const auto git = find_program("git", variable(environment, "PATH"))) {
    auto own = parent_of(parent_of(*git)) + "/etc/gitconfig";
    if (path_exists(own)) return own;
  }
  return git::kUsualSystemConfig;
}

}  // namespace

Result<std::map<std::string, std::string>> carried_git_settings(const Environment& environment,
                                                                const git::Repository& repository) {
  const auto home = variable(environment, "HOME");
  const git::IncludeContext context{repository.git_folder, home, repository.worktree,
                                    variable(environment, "PWD")};
  auto settings =
      TRY(git::read_config(git::config_files_outside(environment, system_config(environment)), context));
  std::ranges::copy(git::counted_settings(environment).value_or(git::Settings{}),
                    std::back_inserter(settings));

  git::Settings carried;
  std::ranges::copy_if(settings, std::back_inserter(carried), is_carried);
  std::map<std::string, std::string> files;
  for (const auto& [key, name] : kCarriedFiles) {
    const auto path =
        git::path_of(settings, key, home, repository.worktree).value_or(git::user_file(environment, name));
    if (!path.starts_with('/')) {  // In the work tree, where the lane finds it too.
      carried.push_back({std::string(key), path});
    } else if (auto content = read_file(path)) {
      files[concat(".config/git/", name)] = std::move(*content);
      carried.push_back({std::string(key), concat("~/.config/git/", name)});
    }
  }
  // The repository's own config can name such a file in the home too.
  const auto local = git::read_config({repository.common_folder + "/config"}, context);
  for (const auto& [key, name] : kCarriedFiles) {
    auto path = git::value_of(local.value_or(git::Settings{}), key).value_or("");
    if (path.starts_with(git::kOptionalPath)) path.erase(0, git::kOptionalPath.size());
    if (!path.starts_with("~/") || contains(path, "..")) continue;
    if (auto content = read_file(home + path.substr(1))) files[path.substr(2)] = std::move(*content);
  }
  files[".gitconfig"] = git::format_config(git::without_credentials(carried));
  return files;
}

}  // namespace lanekeep::envscrub
