// lane list
#include <algorithm>

#include "common/git/repository.hpp"
#include "common/host/console.hpp"
#include "common/host/table.hpp"
#include "common/sys/file.hpp"
#include "common/sys/units.hpp"
#include "lane/cli/commands.hpp"
#include "lane/cli/json_output.hpp"
#include "lane/registry/upkeep.hpp"

namespace lanekeep::cli {
namespace {

std::string as_table(const std::vector<registry::Lane>& lanes, bool with_worktree) {
  std::vector<Strings> rows{
      {"LANE", "STATE", "PLACE", "STARTED (UTC)", "DISK", with_worktree ? "WORK TREE" : "OWNS"}};
  for (const auto& lane : lanes) {
    auto started = lane.started.substr(0, 16);
    std::replace(started.begin(), started.end(), 'T', ' ');
    rows.push_back({lane.name, std::string(to_text(lane.state)), std::string(to_text(lane.place)), started,
                    lane.disk ? format_size(*lane.disk) : "-",
                    with_worktree ? lane.worktree : join(lane.owned, ", ")});
  }
  return format_table(rows);
}

Result<int> list_lanes(const Arguments& arguments) {
  auto registry = TRY(registry::Registry::open());
  const auto here =
      arguments.has("--all") ? "" : git::find_repository(".").value_or(git::Repository{}).common_folder;
  auto lanes = TRY(registry.list(here));
  for (auto& lane : lanes) {
    if (!lane.disk) registry::note_disk_use(registry, lane);
  }
  if (arguments.has("--json")) {
    Strings entries;
    for (const auto& lane : lanes) entries.push_back(entry_as_json(lane));
    print(concat("{\"lanes\":[", join(entries, ","), "]}\n"));
  } else if (lanes.empty()) {
    console::say("no lanes yet; start one with `lane run -- COMMAND`");
  } else {
    print(as_table(lanes, here.empty()));
  }
  return 0;
}

}  // namespace

Command list_command() {
  return {.name = "list",
          .summary = "List this repository's lanes, newest first",
          .example = "lane list --all",
          .options = {{"--all", "", "Those of every repository"}, kJsonFlag},
          .run = list_lanes};
}

}  // namespace lanekeep::cli
