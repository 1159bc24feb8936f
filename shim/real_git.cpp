#include "shim/real_git.hpp"

#include <unistd.h>

#include "common/sys/path.hpp"
#include "common/sys/spawn.hpp"
#include "shim/quoting.hpp"
#include "shim/settings.hpp"
#include "shim/syntax.hpp"

namespace lanekeep::shim {
namespace {

Result<git::RealGit> choose_git(const Environment& environment, const std::optional<wire::LaneCard>& card) {
  if (!card || card->real_git.empty()) return git::find_real_git(environment, LANEKEEP_BUILT_IN_GIT);
  // The card's git is checked like any other: a mount may have put the shim in its place.
  return git::find_real_git({{"PATH", variable(environment, "PATH")},
                             {git::kWrappersVariable, variable(environment, git::kWrappersVariable)}},
                            card->real_git);
}

}  // namespace

RealGit::RealGit(const Environment& environment, const std::optional<wire::LaneCard>& card)
    : git_(choose_git(environment, card)),
      home_(card ? card->home : variable(environment, "HOME")),
      helpers_(card ? card->git_helpers : "") {}

Strings RealGit::prepare(Invocation& call) const {
  // However the settings came, git gets them in one form, and so reads exactly those that were judged.
  if (!call.settings.empty()) call.environment["GIT_CONFIG_PARAMETERS"] = format_parameters(call.settings);
  if (!helpers_.empty()) call.environment.emplace("GIT_EXEC_PATH", helpers_);
  if (git_->script) call.environment[git::kWrappersVariable] += ':' + git_->path;
  Strings words{git_->path};
  words.insert(words.end(), call.globals.begin(), call.globals.end());
  words.insert(words.end(), call.command.begin(), call.command.end());
  return words;
}

std::optional<std::string> RealGit::output(const Invocation& call, const Strings& command) {
  if (!git_) return std::nullopt;
  auto read = call;
  read.command.clear();
  read = disarmed(std::move(read));
  read.command = command;
  read.environment.erase("GIT_CONFIG");  // It redirects `git config` alone.
  std::erase_if(read.globals, [](const auto& word) { return word.starts_with("--exec-path="); });
  auto words = prepare(read);
  auto printed = output_of({.argv = std::move(words), .environment = std::move(read.environment)},
                           {.timeout = std::chrono::seconds(60)});
  return printed ? std::optional(std::move(*printed)) : std::nullopt;
}

git::Settings RealGit::stored_settings(const Invocation& call) {
  return listed_settings(output(call, {"config", "-z", "--list"}).value_or(""));
}

git::Settings RealGit::named_settings(const Invocation& call) {
  Strings files;
  for (const auto* name : {"GIT_CONFIG_SYSTEM", "GIT_CONFIG_GLOBAL"}) {
    const auto file = variable(call.environment, name);
    const bool users_own = (is_within(file, home_) || is_within(file, "/etc")) && !contains(file, "..");
    if (!file.empty() && file != "/dev/null" && !users_own) files.push_back(path_join(call.folder, file));
  }
  if (files.empty()) return {};
  // A file that cannot be parsed stops git too.
  return git::read_config(files, {.home = home_}).value_or(git::Settings{});
}

bool RealGit::knows_every_option() {
  constexpr std::string_view kPrefix = "git version ";
  const auto answer = output({.environment = current_environment()}, {"version"}).value_or("");
  const auto parts = answer.starts_with(kPrefix) ? split(answer.substr(kPrefix.size()), '.') : Strings{};
  if (parts.size() < 3) return false;
  const std::pair version{parse_number(parts[0]).value_or(UINT32_MAX),
                          parse_number(parts[1]).value_or(UINT32_MAX)};
  return version <= decltype(version)(syntax::kNewestKnownGit);
}

std::string RealGit::current_branch(const Invocation& call) {
  return std::string(trim(output(call, {"branch", "--show-current"}).value_or("")));
}

Error RealGit::become(Invocation call) const {
  if (!git_) return git_.error();
  const auto words = prepare(call);
  const auto assignments = to_assignments(call.environment);
  ::execve(words[0].c_str(), to_pointers(words).data(), to_pointers(assignments).data());
  return fail_errno("cannot run ", words[0]).value();
}

}  // namespace lanekeep::shim
