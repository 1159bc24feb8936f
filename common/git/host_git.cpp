#include "common/git/host_git.hpp"

#include <algorithm>
#include <array>

#include "common/git/real_git.hpp"
#include "common/sys/path.hpp"

namespace lanekeep::git {
namespace {

constexpr std::array kSettingsThatRunNothing{
    "core.hooksPath=/dev/null",  // Plumbing has hooks too: reference-transaction, post-index-change.
    "core.fsmonitor=false",      // Names a program.
    "log.showSignature=false",   // Starts the signing program.
};

// These would aim git at another repository, or change what a path means.
constexpr std::array kRedirectingVariables{"GIT_DIR",
                                           "GIT_WORK_TREE",
                                           "GIT_INDEX_FILE",
                                           "GIT_COMMON_DIR",
                                           "GIT_NAMESPACE",
                                           "GIT_OBJECT_DIRECTORY",
                                           "GIT_CONFIG",
                                           "GIT_ATTR_SOURCE",
                                           "GIT_GLOB_PATHSPECS",
                                           "GIT_ICASE_PATHSPECS",
                                           "GIT_NOGLOB_PATHSPECS"};

constexpr const char* kSystemPath = "/usr/bin:/bin";

// An activated virtual environment or node_modules/.bin puts a lane's files on PATH and its like.
Environment out_of_reach(Environment environment, const Strings& writable) {
  for (auto entry = environment.begin(); entry != environment.end();) {
    auto parts = split(entry->second, ':');
    const auto dropped = std::erase_if(parts, [&](const std::string& part) {
      return part.starts_with('/') ? leads_into(part, writable) : entry->first == "PATH";
    });
    if (dropped > 0 || entry->first == "PATH") entry->second = join(parts, ":");
    entry = dropped > 0 && parts.empty() ? environment.erase(entry) : std::next(entry);
  }
  return environment;
}

Result<Program> git_with(Environment environment, const Strings& writable) {
  Program program{.argv = {TRY(find_git_outside(writable, current_environment()))},
                  .environment = std::move(environment)};
  for (const auto* setting : kSettingsThatRunNothing)
    program.argv.insert(program.argv.end(), {"-c", setting});
  return program;
}

}  // namespace

bool leads_into(const std::string& path, const Strings& folders) {
  const auto target = resolve_path(path).value_or(path);
  return std::ranges::any_of(folders, [&](const std::string& folder) {
    return is_within(path, folder) || is_within(target, folder);
  });
}

Result<std::string> find_git_outside(const Strings& writable, const Environment& environment,
                                     Scripts scripts) {
  Strings candidates{variable(environment, "LANEKEEP_REAL_GIT"), variable(environment, "LANEWARD_REAL_GIT")};
  for (const auto& folder : split(concat(variable(environment, "PATH"), ':', kSystemPath), ':')) {
    candidates.push_back(folder + "/git");
  }
  const Environment passed{{kWrappersVariable, variable(environment, kWrappersVariable)}};
  for (const auto& candidate : candidates) {
    if (!candidate.starts_with('/')) continue;
    const auto found = find_real_git(passed, candidate);
    if (!found || (found->script && scripts == Scripts::kPassedOver)) continue;
    if (!leads_into(candidate, writable) && !leads_into(parent_of(candidate), writable)) return candidate;
  }
  return fail(
      "there is no real git on PATH outside the work tree; install it, as with `apt-get install git`");
}

Result<Program> sealed_git(const Strings& writable) {
  auto environment = out_of_reach({{"PATH", concat(variable("PATH"), ':', kSystemPath)}}, writable);
  environment.insert({{"LC_ALL", "C"},
                      {"GIT_CONFIG_GLOBAL", "/dev/null"},
                      {"GIT_CONFIG_NOSYSTEM", "1"},
                      {"GIT_OPTIONAL_LOCKS", "0"},
                      // A partial clone fetches a missing object through a program that its config names.
                      // The second stops that in a git too old for the first.
                      {"GIT_NO_LAZY_FETCH", "1"},
                      {"GIT_ALLOW_PROTOCOL", ""}});
  return git_with(std::move(environment), writable);
}

Result<Program> operators_git(const Strings& writable) {
  auto environment = out_of_reach(current_environment(), writable);
  for (const auto* name : kRedirectingVariables) environment.erase(name);
  return git_with(std::move(environment), writable);
}

}  // namespace lanekeep::git
