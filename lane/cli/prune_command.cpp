// lane prune
#include "common/git/repository.hpp"
#include "common/host/console.hpp"
#include "common/host/question.hpp"
#include "common/sys/file.hpp"
#include "common/sys/units.hpp"
#include "common/wire/json.hpp"
#include "lane/cli/commands.hpp"
#include "lane/registry/upkeep.hpp"
#include "lane/run/afterwards/removal.hpp"
#include "lane/workspace/copy/at_rest.hpp"

namespace lanekeep::cli {
namespace {

struct Sorting {
  std::vector<registry::Lane> doomed;
  Strings kept;  // Old enough, but with work that has not landed.
  std::uint64_t bytes = 0;
  std::chrono::system_clock::time_point cutoff;
};

Result<Sorting> sort_out(registry::Registry& registry, const Arguments& arguments) {
  const auto age = parse_duration(arguments.get("--older-than"));
  if (!age || parse_number(trim(arguments.get("--older-than"))).value_or(0) != 0) {
    return fail("--older-than needs a time with its unit, such as 30d or 12h");
  }
  Sorting sorting{.cutoff = std::chrono::system_clock::now() - *age};
  const auto cutoff = timestamp(sorting.cutoff);
  const auto repository = arguments.has("--all") ? "" : TRY(git::find_repository(".")).common_folder;
  for (auto& lane : TRY(registry.list(repository))) {
    if (lane.state == registry::State::kRunning || lane.ended > cutoff) continue;
    if (run::has_unlanded_work(lane)) {
      sorting.kept.push_back(lane.name);
      continue;
    }
    if (!lane.disk) registry::note_disk_use(registry, lane);
    sorting.bytes += lane.disk.value_or(0);
    sorting.doomed.push_back(std::move(lane));
  }
  return sorting;
}

Result<int> prune_lanes(const Arguments& arguments) {
  auto registry = TRY(registry::Registry::open());
  const auto [doomed, kept, bytes, cutoff] = TRY(sort_out(registry, arguments));
  if (!kept.empty()) console::say("keeping what has not landed: " + join(kept, ", "));
  console::say(doomed.empty()
                   ? "nothing to remove"
                   : concat("to remove: ", count_of(doomed.size(), "lane"), ", ", format_size(bytes)));
  Strings listed;
  for (const auto& lane : doomed) {
    console::detail(run::what_goes_with(lane));
    listed.push_back(lane.name);
  }

  const bool goes_ahead =
      !arguments.has("--dry-run") && !doomed.empty() &&
      (arguments.has("--yes") || !question::can_ask() || TRY(question::confirm("Remove them?")));
  Strings removed;
  for (const auto& lane : goes_ahead ? doomed : std::vector<registry::Lane>{}) {
    // It may have been resumed while the operator was reading.
    const auto now = registry.find(lane.name);
    if (!now || now->ended != lane.ended || run::has_unlanded_work(*now)) continue;
    TRY(run::remove_lane(registry, lane, console::tell));
    removed.push_back(lane.name);
  }
  if (!arguments.has("--dry-run")) {
    TRY(registry::remove_false_starts(registry));
    const auto worktree = arguments.has("--all") ? "" : TRY(git::find_repository(".")).worktree;
    TRY(workspace::remove_spares(registry.state_folder(), worktree, cutoff));
  }
  if (arguments.has("--json")) {
    print(to_json_text({{"listed", listed}, {"bytes", bytes}, {"removed", removed}, {"kept", kept}}) + '\n');
  }
  return 0;
}

}  // namespace

Command prune_command() {
  return {.name = "prune",
          .summary = "Remove lanes that ended long ago, except those whose work has not landed",
          .example = "lane prune --older-than 30d",
          .options = {{"--older-than", "TIME", "How long ago a lane must have ended", Count::kRequired},
                      {"--all", "", "In every repository, not just this one"},
                      {"--dry-run", "", "Only say what would go"},
                      {"--yes", "", "Do not ask at the terminal"},
                      kJsonFlag},
          .run = prune_lanes};
}

}  // namespace lanekeep::cli
