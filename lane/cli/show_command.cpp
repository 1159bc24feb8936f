// lane show
#include "common/sys/file.hpp"
#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"
#include "lane/cli/commands.hpp"
#include "lane/cli/json_output.hpp"
#include "lane/record/record.hpp"
#include "lane/registry/approvals.hpp"
#include "lane/report/next_steps.hpp"
#include "lane/report/record_check.hpp"
#include "lane/report/summary.hpp"

namespace lanekeep::cli {
namespace {

// As policy text, for the operator to read and merge.
Result<int> print_suggestion(const registry::Lane& lane, bool as_json) {
  if (!lane.verdict) return fail(lane.name, " has no verdict yet, so there is nothing to suggest");
  const auto manifest = TRY(record::read_manifest(lane.files()));
  const auto [own, destinations] = TRY(decoding("manifest", [&] { return report::suggest(manifest); }));
  auto network = Json::array();
  Strings lines;
  for (const auto& to : destinations) {
    network.push_back({{"to", to}, {"purpose", "asked for by " + lane.name}});
    lines.push_back("    " + printable(to_json_text(network.back())));
  }
  const auto& denied = manifest.at("denied");
  const bool web_tools =
      std::any_of(denied.begin(), denied.end(), [](const Json& one) { return one.contains("flag"); });
  if (as_json) {
    Json json{{"own", own}, {"network", network}};
    if (web_tools) json["web_tools"] = true;
    print(to_json_text(json) + '\n');
    return 0;
  }
  Strings keys;
  if (!own.empty()) keys.push_back("  \"own\": " + printable(to_json_text(own)));
  if (!lines.empty()) keys.push_back(concat("  \"network\": [\n", join(lines, ",\n"), "\n  ]"));
  if (web_tools) keys.emplace_back(R"(  "web_tools": true)");
  print(keys.empty()
            ? concat("// ", lane.name, " changed nothing that it did not own, and was denied nothing.\n{}\n")
            : concat("// Adding this to the policy would cover ", lane.name,
                     ". The lane chose it all: keep only what the task needs.\n{\n", join(keys, ",\n"),
                     "\n}\n"));
  return 0;
}

Result<int> show_lane(const Arguments& arguments) {
  auto registry = TRY(registry::Registry::open());
  const auto lane = TRY(registry.find(lane_named(arguments)));
  if (arguments.has("--suggest")) return print_suggestion(lane, arguments.has("--json"));
  auto requests = TRY(registry::pending_requests(registry));
  std::erase_if(requests, [&](const auto& request) { return !request.subject.starts_with(lane.name + ':'); });
  auto json = lane.verdict ? TRY(record::read_manifest(lane.files())) : Json::object();
  const auto sound = report::check_record(lane);
  if (!sound && lane.verdict) {
    json["verdict"]["summary"] = TRY(decoding(
        "manifest", [&] { return concat(report::kUnverified, json.at("verdict").value("summary", "")); }));
  }

  if (arguments.has("--json")) {
    json["unverified"] = sound ? Json() : Json(sound.error().message);
    json.update(TRY(parse_json(entry_as_json(lane))));
    auto& waiting = json["requests"] = Json::array();
    for (const auto& request : requests)
      waiting.push_back({{"subject", request.subject}, {"content", request.content}});
    print(to_json_text(json, 2) + '\n');
    return 0;
  }
  const auto contract = TRY(wire::decode_contract(json.value("contract", Json::object())));
  const bool has_news = lane.fate != registry::Fate::kAsJudged;
  report::Lines lines{
      {concat(lane.name, " is ", to_text(lane.state), has_news ? ": " + lane.note : "")},
      {concat("started   ", lane.started, " in ", lane.worktree, " (", to_text(lane.place), ')')},
      {concat("owns      ", lane.owned.empty() ? "nothing" : join(lane.owned, ", "))}};
  if (!sound) lines.push_back({concat(report::kUnverified, sound.error().message)});
  for (const auto& request : requests) {
    lines.push_back({concat("asks      to ", request.content, ": lane approve runtime ", request.subject)});
  }
  if (lane.verdict) {
    const auto closing = TRY(report::closing_lines(lane, json, SIZE_MAX));
    lines.push_back({"ran       " + shell_join(json["command"].value("argv", Strings{}))});
    lines.emplace_back();
    lines.insert(lines.end(), closing.begin(), closing.end());
  } else {
    std::ranges::move(report::next_lines(lane, report::next_steps(lane, json)), std::back_inserter(lines));
  }
  std::string text;
  for (const auto& line : lines) text += printable(line.text) + '\n';
  print(contract.empty() ? text : concat(text, '\n', describe(contract)));
  return 0;
}

}  // namespace

Command show_command() {
  return {.name = "show",
          .summary = "Show a lane's state, verdict, changes and contract",
          .example = "lane show last",
          .options = {kLaneOperand,
                      {"--suggest", "",
                       "Print the smallest policy change that would allow what it was denied or did not own"},
                      kJsonFlag},
          .run = show_lane};
}

}  // namespace lanekeep::cli
