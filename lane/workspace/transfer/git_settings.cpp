#include "lane/workspace/transfer/git_settings.hpp"

#include <algorithm>
#include <array>
#include "common/git/wildcard.hpp"

namespace lanekeep::transfer {
namespace {

struct LeftBehind {
  std::string_view key;  // One that ends in a dot stands for its whole section.
  std::string_view reason;
};

constexpr std::array kLeftBehind{
    LeftBehind{"core.repositoryformatversion", "the copy has a format of its own"},
    LeftBehind{"extensions.", "the copy has a format of its own"},
    LeftBehind{"core.bare", "true in the shared config of a bare repository's work trees"},
    LeftBehind{"core.worktree", "a path on the host"},
    LeftBehind{"core.excludesfile", "a path on the host; its rules go in info/exclude"},
    LeftBehind{"core.attributesfile", "a path on the host"},
    LeftBehind{"core.splitindex", "the copy's index is one plain file"},
    LeftBehind{"core.untrackedcache", "the copy's index is one plain file"},
    LeftBehind{"index.", "the copy's index is one plain file"},
    LeftBehind{"feature.", "the copy's index is one plain file"},
    LeftBehind{"core.hookspath", "no hook crosses"},
    LeftBehind{"hook.", "no hook crosses"},
    LeftBehind{"core.fsmonitor", "a hook, or a daemon on the host"},
    LeftBehind{"filter.", "a program on the host; if required and missing, it stops `git status`"},
    LeftBehind{"credential.", "no credential crosses, nor the way to one"},
    LeftBehind{"include.", "a path on the host, already written out"},
    LeftBehind{"includeif.", "a path on the host, already written out"},
};

}  // namespace

git::Settings format_settings(const git::Settings& host) {
  const auto format = value_of(host, "extensions.objectformat").value_or("sha1");
  const bool plain = format == "sha1";
  git::Settings settings{{"core.repositoryformatversion", plain ? "0" : "1"}, {"core.bare", "false"}};
  if (!plain) settings.push_back({"extensions.objectformat", format});
  return settings;
}

git::Settings guest_settings(const git::Settings& host, GitUse use) {
  auto settings = format_settings(host);
  for (const auto& setting : host) {
    const bool left = std::ranges::any_of(kLeftBehind, [&](const LeftBehind& row) {
      return row.key.ends_with('.') ? setting.key.starts_with(row.key) : setting.key == row.key;
    });
    // Without `process` and `required`, a filter that fails in the lane is a warning and not the end.
    const bool needed = (use.is_private && git::fits_any("core.hookspath hook.*", setting.key)) ||
                        (use.is_local && git::fits_any("filter.*.clean filter.*.smudge", setting.key));
    if (!left || needed) settings.push_back(setting);
  }
  // A lane has no signing key, and nothing should be at work in the folder once its command has ended.
  for (const auto* key : {"commit.gpgsign", "tag.gpgsign", "maintenance.auto", "gc.autodetach"}) {
    if (use.is_private) settings.push_back({key, "false"});
  }
  // What the index has cached of these is about the operator's folders.
  if (use.is_local)
    settings.insert(settings.end(), {{"core.untrackedcache", "false"}, {"core.fsmonitor", "false"}});
  // So that the shim can tell that a hook installer has nothing to do.
  if (const auto hooks = value_of(host, "core.hookspath");
      hooks && !hooks->starts_with('/') && !use.is_private)
    settings.push_back({concat(git::kOnHostPrefix, "core.hookspath"), hooks});
  // Older partial clones name their source here.
  if (const auto remote = value_of(host, "extensions.partialclone")) {
    settings.push_back({concat("remote.", *remote, ".promisor"), "true"});
  }
  return settings;
}

}  // namespace lanekeep::transfer
