#include "common/host/console.hpp"
#include "common/sys/file.hpp"
#include "common/wire/json.hpp"
#include "evidence/verdict.hpp"
#include "lane/cli/commands.hpp"
#include "lane/cli/watching.hpp"
#include "lane/registry/registry.hpp"
#include "lane/run/afterwards/apply.hpp"

namespace lanekeep::cli {
namespace {

void tell_of(const registry::Lane& lane, const run::Applied& landing) {
  if (landing.changes.empty()) return console::say(concat("lane ", lane.name, " has nothing left to apply"));
  console::say(concat("applied ", count_of(landing.changes.size(), "change"), " from lane ", lane.name,
                      " to ", lane.worktree),
               Tone::kGood);
  for (const auto& change : landing.changes) {
    if (!change.flag.empty()) console::detail(concat(change.path, ": ", change.flag), Tone::kWarning);
  }
}

Result<int> run_apply(const Arguments& arguments) {
  auto registry = TRY(registry::Registry::open());
  auto lane = TRY(registry.find(lane_named(arguments)));
  run::Applied landing;
  const auto landed = run::apply(registry, lane, show_event, landing);
  if (landing.settled_earlier) console::say("settled an earlier apply or undo that was cut short");
  if (!landing.unrecorded.empty()) {
    console::say(concat("the changes are applied, but that could not be recorded: ", landing.unrecorded,
                        "; run `lane apply ", lane.name, "` again"),
                 Tone::kWarning);
  }
  if (arguments.has("--json")) {
    Json report{{"lane", lane.name},
                {"applied", landed.has_value()},
                {"changes", encode(evidence::Verdict{}, {.changes = landing.changes}).at("changes")},
                {"conflicts", landing.conflicts}};
    if (!landed) report["error"] = landed.error().message;
    print(to_json_text(report, 2) + '\n');
  }
  TRY(landed);
  if (!arguments.has("--json")) tell_of(lane, landing);
  return 0;
}

}  // namespace

Command apply_command() {
  return {.name = "apply",
          .summary = "Write a VM lane's changes to the work tree: all of them, or none",
          .example = "lane apply last",
          .options = {kLaneOperand, {"--json", "", "Print what was applied, or why nothing was, as JSON"}},
          .run = run_apply};
}

}  // namespace lanekeep::cli
