// `lane-guard` inside a lane. It has no namespace to work with, and Landlock only ever takes away.
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "common/sys/absence.hpp"
#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "common/wire/lane_card.hpp"
#include "guard/blueprint.hpp"

namespace lanekeep::guard {
namespace {

// access(2) knows nothing of Landlock, so an earlier narrowing shows only to a real attempt.
bool is_writable_now(const std::string& path) {
  const int flags = is_folder(path) ? O_TMPFILE | O_WRONLY : O_WRONLY | O_NONBLOCK;
  return UniqueFd(::open(path.c_str(), flags | O_CLOEXEC, 0600)) ||
         (errno == EOPNOTSUPP && ::access(path.c_str(), W_OK) == 0);
}

Result<Strings> writable_paths(const Request& request, const std::string& worktree) {
  Strings writable;
  if (request.boundary.profile != wire::Profile::kLocked) {
    if (!is_writable_now(worktree))
      return fail("this lane cannot write ", worktree,
                  ", and lane-guard never widens a lane; use --profile locked");
    writable.push_back(worktree);
  }
  for (const auto& named : request.boundary.write) {
    const auto route = trace(path_join(worktree, named));
    if (!route || !is_writable_now(route->end)) {
      return fail("this lane cannot write ", named, ", and lane-guard never widens a lane; leave it out");
    }
    // The command that is being narrowed may have run before.
    if (std::ranges::any_of(route->links,
                            [&](const auto& link) { return is_within(link.first, worktree); })) {
      return fail(named, " is reached through a symlink, which a command can change; name ", route->end,
                  " if you mean it");
    }
    writable.push_back(route->end);
  }
  return writable;
}

Result<> check_reads_and_hides(const Request& request, const std::string& worktree, const Strings& writable) {
  const bool best_effort = request.boundary.effort == wire::Effort::kBestEffort;
  for (const auto& named : request.boundary.read) {
    const auto path = real_path(path_join(worktree, named));
    if (!path)
      return fail("this lane cannot read ", named, ", and lane-guard never widens a lane; leave it out");
    const auto covers = [&](const std::string& folder) {
      return folder != *path && is_within(*path, folder);
    };
    if (std::ranges::any_of(writable, covers) && is_writable_now(*path)) {
      return fail("inside a lane, ", named,
                  " cannot be taken out of a writable folder; use --profile locked with --write");
    }
  }
  for (const auto& named : request.boundary.hide) {
    if (!best_effort && TRY(is_present(path_join(worktree, named)))) {
      return fail("inside a lane, ", named,
                  " cannot be hidden, since that takes a mount; hide it from the whole lane");
    }
  }
  return {};
}

}  // namespace

Result<Blueprint> make_narrowing_blueprint(const Request& request, const Features& features, OuterLane outer,
                                           const std::string& temp) {
  const auto& boundary = request.boundary;
  if (boundary.profile == wire::Profile::kCompat) {
    return fail(
        "inside a lane, lane-guard adds Landlock, which rules out the compat profile; choose that for the "
        "whole lane");
  }
  Blueprint blueprint{.features = features, .profile = boundary.profile, .outer = std::move(outer)};
  const auto& worktree = blueprint.layout.worktree = TRY(real_path(request.worktree));
  const auto writable = TRY(writable_paths(request, worktree));
  TRY(check_reads_and_hides(request, worktree, writable));
  for (const auto& named : boundary.hide) {
    if (is_present(path_join(worktree, named)).value_or(true)) blueprint.layout.hidden.push_back(named);
  }

  auto& ruleset = blueprint.ruleset = {.abi = features.landlock, .handled = kWriting, .scope_signals = true};
  ruleset.grants = {
      {"/dev/pts", kOverwriting}, {"/dev/mqueue", kOverwriting}, {"/proc", kOverwriting}, {temp, kWriting}};
  for (const char* device : kDevices) ruleset.grants.push_back({device, kOverwriting});
  Strings scratch(kScratchFolders.begin(), kScratchFolders.end());
  scratch.emplace_back(wire::kPrivateHome);
  // A work tree below /tmp is no scratch for that.
  auto not_scratch = blueprint.outer->writable;
  if (std::ranges::count(scratch, worktree) == 0) not_scratch.push_back(worktree);
  for (const auto& named : boundary.read) not_scratch.push_back(TRY(real_path(path_join(worktree, named))));
  for (const auto& folder : scratch) ruleset.grant_except(folder, kWriting, not_scratch);
  for (const auto& path : writable) ruleset.grants.push_back({path, kWriting});
  if (features.seccomp) blueprint.filters.push_back(Filter::kStandard);

  blueprint.folder = request.folder.empty() ? worktree : request.folder;
  blueprint.private_folders = {variable(request.environment, "HOME"), temp};
  blueprint.environment = request.environment;
  blueprint.environment["TMPDIR"] = temp;
  blueprint.environment["PATH"] = search_path(request);
  blueprint.limits = {.limits = boundary.limits, .measured_folders = {temp}};
  return blueprint;
}

}  // namespace lanekeep::guard
