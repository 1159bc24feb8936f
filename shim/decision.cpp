#include "shim/decision.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "common/sys/path.hpp"
#include "shim/options.hpp"
#include "shim/settings.hpp"

namespace lanekeep::shim {
namespace {

// Submodules keep their git folders in one of these too.
bool belongs_to_lane(const std::string& path, const wire::LaneCard& card) {
  return is_within(path, card.worktree) || is_within(path, card.git_folder) ||
         is_within(path, card.common_folder);
}

// The way to a folder of the host's that is shown below `folder` crosses onto another filesystem.
bool is_held_by(std::string path, const std::string& folder) {
  struct stat status = {};
  if (!is_within(path, folder) || ::stat(folder.c_str(), &status) != 0) return false;
  for (const auto device = status.st_dev; is_within(path, folder); path = parent_of(path)) {
    if (::stat(path.c_str(), &status) == 0 && status.st_dev != device) return false;
  }
  return true;
}

bool is_scratch(const Target& target, const wire::LaneCard& card) {
  if (target.paths.empty() || target.sends) return false;
  const auto home = real_path(card.home).value_or("");
  const auto temp = real_path(card.temp).value_or("");
  const auto others = split(card.other_temps, ':');
  return std::ranges::all_of(target.paths, [&](const auto& path) {
    if (belongs_to_lane(path, card)) return false;
    return is_within(path, home) || is_within(path, temp) ||
           std::ranges::any_of(others, [&](const auto& other) { return is_held_by(path, other); });
  });
}

// A read in a scratch repository is passed on as it came, so that a partial clone there can fetch. Most reads
// are made in the work tree, and need no look at the disk to rule that out.
bool reads_scratch(const Invocation& call, const wire::LaneCard& card) {
  if (call.git_dir.empty() && call.folder == "." && is_within(current_folder().value_or(""), card.worktree)) {
    return false;
  }
  return is_scratch(repository_of(call), card);
}

// git-lfs keeps a copy of each file that git has it compare. It cannot in a read-only git folder, and the
// file would then show as modified. Commands that report settings, or that need the stored files, are left
// alone.
void lend_lfs_storage(Invocation& call, const wire::LaneCard& card) {
  if (among("config var archive cat-file", call.subcommand())) return;
  call.settings.push_back({"lfs.storage", path_join(card.temp, ".lanekeep-lfs")});
}

}  // namespace

Decision decide(Words words, Environment environment, const std::optional<wire::LaneCard>& card,
                Lookups& lookups) {
  auto [ruling, call] = judge(parse_invocation(words, std::move(environment)), lookups);
  if (ruling.reads()) {
    const bool scratch = card && reads_scratch(call, *card);
    if (!scratch) call = disarmed(std::move(call));
    if (!scratch && card) lend_lfs_storage(call, *card);
    return {.ruling = std::move(ruling), .allowed = true, .scratch = scratch, .call = std::move(call)};
  }
  if (!card) return {.ruling = std::move(ruling), .repository = repository_of(call).repository, .call = call};

  const auto target = target_of(call, lookups);
  if (call.puzzle.empty() && is_scratch(target, *card)) {
    // Git then holds to this for the pushes that it starts itself, such as a submodule's.
    if (target.pushes) call.environment["GIT_ALLOW_PROTOCOL"] = "file";
    return {.ruling = std::move(ruling), .allowed = true, .scratch = true, .call = std::move(call)};
  }
  if (target.sends) ruling.rule = "it would push over a network";
  const bool at_lane =
      std::ranges::any_of(target.paths, [&](const auto& path) { return belongs_to_lane(path, *card); });
  return {.ruling = std::move(ruling),
          .elsewhere = call.located && !target.pushes && (target.lists_remote || !at_lane),
          .repository = target.lists_remote ? "" : target.repository,
          .call = std::move(call)};
}

}  // namespace lanekeep::shim
