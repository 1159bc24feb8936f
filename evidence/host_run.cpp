#include "evidence/host_run.hpp"

#include <strings.h>

#include <array>

#include "common/sys/path.hpp"

namespace lanekeep::evidence {
namespace {

struct Place {
  std::string_view path;  // At any depth, since any folder can be opened as a project. "x/" is all below x.
  std::string_view runner;
};

constexpr std::string_view kHooks = "git, as a hook";
constexpr std::string_view kShell = "the shell, on entering the folder";
constexpr std::string_view kEditor = "an editor";
constexpr std::string_view kAgent = "a coding agent";
constexpr std::string_view kCi = "CI";

constexpr auto kPlaces = std::to_array<Place>({
    {".githooks/", kHooks},
    {".git-hooks/", kHooks},
    {".husky/", kHooks},
    {".lefthook/", kHooks},
    {".lefthook-local/", kHooks},
    {"lefthook.yml", kHooks},
    {"lefthook.yaml", kHooks},
    {".lefthook.yml", kHooks},
    {"lefthook-local.yml", kHooks},
    {".pre-commit-config.yaml", kHooks},

    {".envrc", kShell},
    {".envrc.local", kShell},
    {"mise.toml", kShell},
    {".mise.toml", kShell},
    {"mise.local.toml", kShell},
    {".mise.local.toml", kShell},

    {".vscode/", kEditor},
    {".devcontainer/", kEditor},
    {".devcontainer.json", kEditor},
    {".idea/", kEditor},
    {".run/", kEditor},
    {".zed/", kEditor},
    {".dir-locals.el", kEditor},
    {".exrc", kEditor},
    {".nvim.lua", kEditor},
    {".nvimrc", kEditor},

    // By name, because agents also keep whole work trees and logs in these folders.
    {".claude/settings.json", kAgent},
    {".claude/settings.local.json", kAgent},
    {".claude/agents/", kAgent},
    {".claude/commands/", kAgent},
    {".claude/hooks/", kAgent},
    {".claude/skills/", kAgent},
    {".codex/config.toml", kAgent},
    {".codex/hooks.json", kAgent},
    {".codex/rules/", kAgent},
    {".cursor/", kAgent},
    {".gemini/", kAgent},
    {".opencode/plugin/", kAgent},
    {".opencode/plugins/", kAgent},
    {".opencode/tool/", kAgent},
    {".opencode/tools/", kAgent},
    {"opencode.json", kAgent},
    {"opencode.jsonc", kAgent},
    {".aider.conf.yml", kAgent},
    {".mcp.json", kAgent},

    {".github/workflows/", kCi},
    {".github/actions/", kCi},
    {".forgejo/workflows/", kCi},
    {".gitea/workflows/", kCi},
    {".gitlab-ci.yml", kCi},
    {".buildkite/", kCi},
    {".circleci/", kCi},
    {".travis.yml", kCi},
    {"azure-pipelines.yml", kCi},
    {"bitbucket-pipelines.yml", kCi},
    {"jenkinsfile", kCi},
});

// The host's file system may not tell letter cases apart.
bool starts_alike(std::string_view text, std::string_view start) {
  return text.size() >= start.size() && (text[0] | 0x20) == (start[0] | 0x20) &&
         ::strncasecmp(text.data(), start.data(), start.size()) == 0;
}

template <typename Fits>
std::string_view first_runner(std::string_view path, const Fits& fits) {
  while (!path.empty()) {
    for (const auto& place : kPlaces) {
      if (fits(path, place.path)) return place.runner;
    }
    path.remove_prefix(std::min(path.find('/'), path.size() - 1) + 1);
  }
  return {};
}

}  // namespace

std::string_view runner_of(std::string_view path, std::string_view hooks_folder) {
  if (is_within(path, hooks_folder)) return kHooks;
  return first_runner(path, [](std::string_view tail, std::string_view place) {
    return starts_alike(tail, place) && (place.ends_with('/') || tail.size() == place.size());
  });
}

std::string_view runner_below(std::string_view folder, std::string_view hooks_folder) {
  if (is_within(folder, hooks_folder) || is_within(hooks_folder, folder)) return kHooks;
  return first_runner(concat(folder, '/'), [](std::string_view tail, std::string_view place) {
    return starts_alike(place, tail) || (place.ends_with('/') && starts_alike(tail, place));
  });
}

}  // namespace lanekeep::evidence
