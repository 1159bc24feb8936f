#include "lane/cli/front_door/usual_secrets.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "common/git/wildcard.hpp"
#include "common/secrets/file_names.hpp"
#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "envscrub/redactor.hpp"
#include "lane/workspace/transfer/hidden_paths.hpp"

namespace lanekeep::cli {
namespace {

// These are secret only if they hold a key or a token.
bool may_hold_a_secret(std::string_view name) {
  constexpr std::array<std::string_view, 7> kEndings{"rc", ".pem", ".key", ".yml", ".json", ".toml", ".conf"};
  return std::ranges::any_of(kEndings, [&](std::string_view ending) { return name.ends_with(ending); }) &&
         git::fits_any(
             ".npmrc .yarnrc .yarnrc.yml bunfig.toml .envrc pip.conf auth.json credentials.json "
             "credentials.toml *service*account*.json *.pem *.key",
             name);
}

// A line such as `//registry/:_authToken=VALUE`, unless the value only names a variable.
bool sets_a_token(const std::string& line) {
  const auto lower = to_lower(trim(line));
  for (const auto* key : {"_authtoken", "_auth", "_password", "npmauthtoken", "npmauthident"}) {
    const auto at = lower.find(key);
    const auto value =
        at == std::string::npos ? at : lower.find_first_not_of(" \t\"'=:", at + std::strlen(key));
    if (value != std::string::npos && value > at + std::strlen(key) && lower[value] != '$') return true;
  }
  return false;
}

bool holds_a_secret(const std::string& path, envscrub::Redactor& redactor) {
  const auto file = open_file(path, O_RDONLY | O_NONBLOCK);
  const auto text = file ? read_all(file->get(), std::size_t{1} << 20).value_or("") : "";
  return contains(text, "PRIVATE KEY-----") || std::ranges::any_of(split(text, '\n'), sets_a_token) ||
         (!path.ends_with(".pem") && !contains(text, "${") && redactor.redact(text) != text);
}

}  // namespace

Result<UsualSecrets> find_usual_secrets(const evidence::Baseline& baseline, const wire::Boundary& boundary) {
  const auto& repository = baseline.repository();
  auto redactor = TRY(envscrub::Redactor::make({}));
  auto paths = baseline.files_named(
      [](std::string_view name) { return secrets::kind_of_secret_file(name) || may_hold_a_secret(name); });
  std::erase_if(paths, [&](const std::string& path) {
    const auto full = path_join(repository.worktree, path);
    return is_folder(full) || (!secrets::kind_of_secret_file(path) && !holds_a_secret(full, redactor));
  });
  UsualSecrets usual;
  if (paths.empty()) return usual;

  transfer::Hiding found(boundary);
  found.hide = paths;
  const auto hidden = transfer::HiddenPaths::of(baseline, found);
  std::erase_if(paths, [&](const std::string& path) { return !hidden.covers(path); });
  std::ranges::sort(paths);
  for (const auto& path : paths) {
    auto full = path_join(repository.worktree, path);
    // A link that leads out of the work tree finds nothing there.
    if (is_within(real_path(full).value_or(""), repository.worktree) &&
        std::ranges::count(boundary.hide, full) == 0)
      usual.to_hide.push_back(std::move(full));
  }
  usual.names = std::move(paths);
  return usual;
}

}  // namespace lanekeep::cli
