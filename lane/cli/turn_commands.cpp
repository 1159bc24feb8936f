// lane timeline, lane rewind
#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"
#include "lane/cli/commands.hpp"
#include "lane/cli/json_output.hpp"
#include "lane/cli/watching.hpp"
#include "lane/report/summary.hpp"
#include "lane/report/turns.hpp"
#include "lane/run/turns/rewind.hpp"

namespace lanekeep::cli {
namespace {

constexpr std::size_t kLongestTimelineRow = 200;

Json turn_as_json(const report::TurnAccount& turn) {
  Json json{{"n", turn.n},
            {"time", turn.time},
            {"checkpoint", turn.has_checkpoint},
            {"commands", Json::array()},
            {"changes", Json::array()},
            {"usage",
             {{"input_tokens", turn.usage.input},
              {"output_tokens", turn.usage.output},
              {"cache_read_tokens", turn.usage.cache_read},
              {"cache_write_tokens", turn.usage.cache_write},
              {"estimated", turn.usage.is_estimate}}}};
  for (const auto& [text, direct_program, programs, times] : turn.commands)
    json["commands"].push_back({{"text", text}, {"programs", programs}, {"times", times}});
  for (const auto& change : turn.changes)
    json["changes"].push_back({{"path", change.path}, {"kind", change.kind()}});
  return json;
}

Result<int> show_timeline(const Arguments& arguments) {
  const auto lane = TRY(TRY(registry::Registry::open()).find(lane_named(arguments)));
  const auto history = TRY(record::history_of(lane, record::Unvouched::kIncluded));
  const auto turns = TRY(report::turns_of(lane, history));
  const bool is_cut = !record::all<record::TraceIncomplete>(history).empty();
  if (arguments.has("--json")) {
    Json json{{"lane", lane.name}, {"trace_incomplete", is_cut}, {"turns", Json::array()}};
    for (const auto& turn : turns) json["turns"].push_back(turn_as_json(turn));
    print(to_json_text(json, 2) + '\n');
    return 0;
  }
  for (const auto& turn : turns) {
    print(concat("turn ", turn.n, ": ", printable(report::summary_of(turn)), '\n'));
    for (const auto& row : report::rows_of(turn)) {
      print(concat("  ", printable(report::labelled(row.label, row.text.substr(0, kLongestTimelineRow))),
                   row.text.size() > kLongestTimelineRow ? "…\n" : "\n"));
    }
  }
  for (const auto& rewind : record::all<record::Rewind>(history))
    print(concat("rewound to the end of turn ", rewind.to, '\n'));
  if (is_cut)
    console::say("the trace is incomplete: the lane started more than can be recorded", Tone::kWarning);
  if (turns.size() == 1)
    console::say("it has no turns, since the broker saw no request to a model that offered tools");
  return 0;
}

}  // namespace

Result<std::uint64_t> turn_named(const Arguments& arguments, const std::string& flag) {
  const auto turn = parse_number(arguments.get(flag));
  if (!turn) return fail(flag, " needs a turn's number, from 0; `lane timeline` lists them");
  return *turn;
}

Command timeline_command() {
  return {.name = "timeline",
          .summary = "Show what a lane ran, changed and spent in each turn with its model",
          .example = "lane timeline last",
          .options = {kLaneOperand, kJsonFlag},
          .run = show_timeline};
}

Command rewind_command() {
  return {.name = "rewind",
          .summary = "Put a lane's files as they were at the end of a turn, and judge it again",
          .example = "lane rewind last --to 3",
          .options = {kLaneOperand,
                      {"--to", "N", "The turn; a later one takes the rewind back"},
                      {"--json", "", "Print the manifest on stdout"}},
          .run = reporting([](const Arguments& arguments, std::string& conflict) -> Result<run::Ended> {
            auto registry = TRY(registry::Registry::open());
            return run::rewind(registry, TRY(registry.find(lane_named(arguments))),
                               TRY(turn_named(arguments, "--to")), show_event, conflict);
          })};
}

}  // namespace lanekeep::cli
