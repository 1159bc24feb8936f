// lane list
#include <algorithm>

#include "common/git/repository.hpp"
#include "common/host/console.hpp"
#include "common/host/table.hpp"
#include "common/sys/file.hpp"
#include "common/sys/units.hpp"
#include "lane/cli/commands.hpp"
#include "lane/cli/json_output.hpp"
#include "lane/cli/live/live_commands.hpp"
#include "lane/registry/upkeep.hpp"

namespace lanekeep::cli {
namespace {

std::string as_table(const std::vector<registry::Lane>& lanes, bool with_worktree) {
  std::vector<Strings> rows{
      {"LANE", "STATE", "PLACE", "STARTED (UTC)", "DISK", with_worktree ? "WORK TREE" : "OWNS"}};
  std::map<std::string, LiveStatus> live;
  for (const auto& lane : lanes) {
    if (auto status = status_of(lane)) live.emplace(lane.name, std::move(*status));
  }
  // These columns come last, and only where there is something to put in them.
  const auto any = [&](const auto& has) {
    return std::ranges::any_of(live, [&](const auto& one) { return has(one.second); });
  };
  const bool has_ports = any([](const LiveStatus& status) { return !status.ports_in_words().empty(); });
  const bool has_notes =
      any([](const LiveStatus& status) { return status.detached || !status.denied.empty(); });
  if (has_ports) rows[0].emplace_back("PORTS");
  if (has_notes) rows[0].emplace_back("NOW");
  for (const auto& lane : lanes) {
    auto started = lane.started.substr(0, 16);
    std::replace(started.begin(), started.end(), 'T', ' ');
    rows.push_back({lane.name, std::string(to_text(lane.state)), std::string(to_text(lane.place)), started,
                    lane.disk ? format_size(*lane.disk) : "-",
                    with_worktree ? lane.worktree : join(lane.owned, ", ")});
    const auto found = live.find(lane.name);
    const auto status = found == live.end() ? LiveStatus{} : found->second;
    Strings notes;
    if (status.detached) notes.emplace_back("detached");
    if (!status.denied.empty()) notes.push_back(concat(status.denied.size(), " denied"));
    if (has_ports) rows.back().push_back(status.ports_in_words().empty() ? "-" : status.ports_in_words());
    if (has_notes) rows.back().push_back(notes.empty() ? "-" : join(notes, ", "));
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
    for (const auto& lane : lanes) {
      auto& entry = entries.emplace_back(entry_as_json(lane));
      if (const auto status = status_of(lane)) entry.insert(entry.size() - 1, status->json_fields());
    }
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
