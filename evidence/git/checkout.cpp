#include "evidence/git/checkout.hpp"

#include <algorithm>

#include "common/git/config.hpp"
#include "common/git/user_files.hpp"
#include "common/git/wildcard.hpp"
#include "common/sys/path.hpp"
#include "evidence/tree/files.hpp"

namespace lanekeep::evidence {
namespace {

// Those that are not read below change nothing that is looked at here.
constexpr std::string_view kKnownExtensions =
    "objectformat refstorage worktreeconfig noop noop-v1 preciousobjects partialclone relativeworktrees "
    "compatobjectformat submodulepathconfig";

std::string config_path(const std::string& value, const std::string& folder) {
  return path_join(folder, git::expanded_path(value, variable("HOME")));
}

Result<git::Settings> settings_in(const std::string& file) {
  auto settings = git::parse_config(TRY(text_if_any(file)));
  if (settings) return settings;
  return fail(settings.error().message, " in ", file, "; correct it, as git refuses it too");
}

// A condition that is false now may hold later, so all are followed.
void find_includes(const std::string& file, Strings& found) {
  for (const auto& [key, value] : settings_in(file).value_or(git::Settings{})) {
    if (!value || !git::fits_any("include.path includeif.*.path", key) || found.size() >= 1000) continue;
    const auto named = config_path(*value, parent_of(file));
    const auto path = resolve_path(named).value_or(named);
    if (std::find(found.begin(), found.end(), path) != found.end()) continue;
    found.push_back(path);
    find_includes(path, found);
  }
}

Result<> read_format(const git::Settings& own, Checkout& checkout) {
  const auto unknown = [&](std::string_view what) {
    return fail(checkout.repository.common_folder, " uses ", what,
                ", which is unknown here; upgrade lanekeep");
  };
  const auto version = git::value_of(own, "core.repositoryformatversion").value_or("0");
  if (version != "0" && version != "1") return unknown("repository format " + version);
  for (const auto& [key, value] : own) {
    if (version == "1" && key.starts_with("extensions.") &&
        !git::fits_any(kKnownExtensions, key.substr(11))) {
      return unknown(key);
    }
  }
  const auto objects = git::value_of(own, "extensions.objectformat").value_or("sha1");
  const auto refs = git::value_of(own, "extensions.refstorage").value_or("files");
  if (objects != "sha1" && objects != "sha256") return unknown("the object format " + objects);
  if (!git::fits_any("files reftable files://* reftable://*", refs))
    return unknown("the ref storage " + refs);
  checkout.hash = objects == "sha1" ? HashKind::kSha1 : HashKind::kSha256;
  checkout.reftable = refs != "files";
  return {};
}

}  // namespace

Strings files_included_by(const std::string& config) {
  Strings files;
  find_includes(config, files);
  return files;
}

Result<Checkout> Checkout::read(const git::Repository& repository, const std::string& top) {
  Checkout checkout{.repository = repository, .top = top};
  const auto own = TRY(settings_in(checkout.shared("config")));
  TRY(read_format(own, checkout));
  const auto environment = current_environment();
  auto files = git::config_files_outside(environment);
  files.push_back(checkout.shared("config"));
  find_includes(files.back(), checkout.included_files);
  if (git::is_true(git::value_of(own, "extensions.worktreeconfig").value_or("false"))) {
    files.push_back(checkout.own("config.worktree"));
    find_includes(files.back(), checkout.included_files);
  }
  const auto settings = TRY(git::read_config(
      files, {repository.git_folder, variable("HOME"), repository.worktree, variable("PWD")}));
  const auto flag = [&](std::string_view key, bool otherwise) {
    const auto value = git::value_of(settings, key);
    return value ? to_lower(*value) == "input" || git::is_true(value) : otherwise;
  };
  const auto path = [&](std::string_view key, const std::string& otherwise, const std::string& folder) {
    const auto value = git::path_of(settings, key, variable("HOME"), folder).value_or(otherwise);
    return value.empty() ? value : path_join(folder, value);
  };
  checkout.ignore_case = flag("core.ignorecase", false);
  checkout.file_modes = flag("core.filemode", true);
  checkout.symlinks = flag("core.symlinks", true);
  checkout.sparse = flag("core.sparsecheckout", false);
  checkout.auto_crlf = flag("core.autocrlf", false);
  checkout.lfs = git::value_of(settings, "filter.lfs.process") || git::value_of(settings, "filter.lfs.clean");
  checkout.excludes_file =
      path("core.excludesfile", git::user_file(environment, "ignore"), repository.worktree);
  checkout.attributes_file =
      path("core.attributesfile", git::user_file(environment, "attributes"), repository.worktree);
  checkout.lfs_folder = path("lfs.storage", "lfs", repository.common_folder);
  // An optional folder counts even while it is missing, since the lane could make it.
  auto hooks = git::value_of(settings, "core.hookspath").value_or("");
  if (hooks.starts_with(git::kOptionalPath)) hooks.erase(0, git::kOptionalPath.size());
  if (!hooks.empty()) {
    hooks = config_path(hooks, repository.worktree);
    checkout.hooks_folder = resolve_path(hooks).value_or(hooks);
  }
  return checkout;
}

}  // namespace lanekeep::evidence
