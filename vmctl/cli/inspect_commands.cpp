// lane list, lane show
#include "common/git/repository.hpp"
#include "common/sys/file.hpp"
#include "common/sys/quote.hpp"
#include "common/sys/units.hpp"
#include "common/wire/json.hpp"
#include "vmctl/base/table.hpp"
#include "vmctl/cli/lane_commands.hpp"
#include "vmctl/record/record.hpp"
#include "vmctl/registry/approvals.hpp"
#include "vmctl/registry/disk_use.hpp"
#include "vmctl/run/next_steps.hpp"
#include "vmctl/run/summary.hpp"

namespace lanekeep::cli {
namespace {

// By hand, because the library takes longer over ten thousand lanes than all the rest of `lane list`.
std::string entry_as_json(const registry::Lane& lane) {
  Strings owned;
  for (const auto& glob : lane.owned) owned.push_back(json_quote(glob));
  return concat("{\"lane\":", json_quote(lane.name), ",\"state\":\"", to_text(lane.state), "\",\"place\":\"",
                to_text(lane.place), "\",\"worktree\":", json_quote(lane.worktree), ",\"owned\":[",
                join(owned, ","), "],\"started\":", json_quote(lane.started),
                ",\"ended\":", json_quote(lane.ended), ",\"run_dir\":", json_quote(lane.run_folder),
                ",\"note\":", json_quote(lane.note), ",\"disk\":", lane.disk ? concat(*lane.disk) : "null",
                '}');
}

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

// As policy text, for the operator to read and merge.
Result<int> print_suggestion(const registry::Lane& lane, bool as_json) {
  if (!lane.verdict) return fail(lane.name, " has no verdict yet, so there is nothing to suggest");
  const auto manifest = TRY(record::read_manifest(lane));
  const auto [own, destinations] = TRY(decoding("manifest", [&] { return run::suggest(manifest); }));
  auto network = Json::array();
  Strings lines;
  for (const auto& to : destinations) {
    network.push_back({{"to", to}, {"purpose", "asked for by " + lane.name}});
    lines.push_back("    " + printable(to_json_text(network.back())));
  }
  if (as_json) {
    print(to_json_text({{"own", own}, {"network", network}}) + '\n');
    return 0;
  }
  Strings keys;
  if (!own.empty()) keys.push_back("  \"own\": " + printable(to_json_text(own)));
  if (!lines.empty()) keys.push_back(concat("  \"network\": [\n", join(lines, ",\n"), "\n  ]"));
  print(keys.empty()
            ? concat("// ", lane.name, " changed nothing that it did not own, and was denied nothing.\n{}\n")
            : concat("// Adding this to the policy would cover ", lane.name,
                     ". The lane chose it all: keep only what the task needs.\n{\n", join(keys, ",\n"),
                     "\n}\n"));
  return 0;
}

Result<int> show_lane(const Arguments& arguments) {
  auto registry = TRY(registry::Registry::open());
  const auto lane = TRY(registry.find(arguments.get("LANE")));
  if (arguments.has("--suggest")) return print_suggestion(lane, arguments.has("--json"));
  auto requests = TRY(registry::pending_requests(registry));
  std::erase_if(requests, [&](const auto& request) { return !request.subject.starts_with(lane.name + ':'); });
  auto json = lane.verdict ? TRY(record::read_manifest(lane)) : Json::object();

  if (arguments.has("--json")) {
    json.update(TRY(parse_json(entry_as_json(lane))));
    auto& waiting = json["requests"] = Json::array();
    for (const auto& request : requests)
      waiting.push_back({{"subject", request.subject}, {"content", request.content}});
    print(to_json_text(json, 2) + '\n');
    return 0;
  }
  const auto contract = TRY(wire::decode_contract(json.value("contract", Json::object())));
  const bool has_news =
      !lane.note.empty() && !lane.note.starts_with("PASS") && !lane.note.starts_with("FAIL");
  run::Lines lines{
      {concat(lane.name, " is ", to_text(lane.state), has_news ? ": " + lane.note : "")},
      {concat("started   ", lane.started, " in ", lane.worktree, " (", to_text(lane.place), ')')},
      {concat("owns      ", lane.owned.empty() ? "nothing" : join(lane.owned, ", "))}};
  for (const auto& request : requests) {
    lines.push_back({concat("asks      to ", request.content, ": lane approve runtime ", request.subject)});
  }
  if (lane.verdict) {
    const auto closing = TRY(run::closing_lines(lane, json, SIZE_MAX));
    lines.push_back({"ran       " + shell_join(json["command"].value("argv", Strings{}))});
    lines.emplace_back();
    lines.insert(lines.end(), closing.begin(), closing.end());
  }
  std::string text;
  for (const auto& line : lines) text += printable(line.text) + '\n';
  print(contract.empty() ? text : concat(text, '\n', describe(contract)));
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

Command show_command() {
  return {.name = "show",
          .summary = "Show a lane's state, verdict, changes and contract",
          .example = "lane show last",
          .options = {kLaneOperand,
                      {"--suggest", "",
                       "Print the least policy change that covers what it was denied or did not own"},
                      kJsonFlag},
          .run = show_lane};
}

}  // namespace lanekeep::cli
