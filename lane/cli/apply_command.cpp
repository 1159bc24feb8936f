#include "common/host/console.hpp"
#include "common/wire/json.hpp"
#include "evidence/verdict.hpp"
#include "lane/cli/commands.hpp"
#include "lane/cli/writing.hpp"
#include "lane/registry/registry.hpp"
#include "lane/workspace/transfer/path_rules.hpp"
#include "lane/workspace/transfer/transfer.hpp"

namespace lanekeep::cli {
namespace {

struct Landing {
  std::vector<evidence::Change> changes;  // Empty for a lane that had landed before.
  Strings conflicts;
};

Result<> check_applicable(const registry::Lane& lane) {
  const auto subject = concat("lane ", lane.name);
  if (lane.state == registry::State::kRunning)
    return fail(subject, " is still running; apply it when it ends");
  if (lane.place != registry::Place::kVm) {
    return fail(subject, " did not run in a VM, so there is nothing to apply: its changes are in ",
                lane.worktree);
  }
  if (!lane.verdict) return fail(subject, " reached no verdict; see `lane show ", lane.name, '`');
  if (*lane.verdict != static_cast<int>(evidence::VerdictCode::kPass)) {
    return fail(subject, " did not pass its verdict, so nothing was applied (", lane.note, "); `lane diff ",
                lane.name, "` shows its changes");
  }
  return {};
}

Result<> land(registry::Registry& registry, registry::Lane& lane, Landing& landing) {
  TRY(check_applicable(lane));
  if (lane.state == registry::State::kCompleted) return {};
  const auto writing = TRY(begin_writing(registry, lane));

  const auto folder = registry.folder_of(lane.name);
  const auto baseline = TRY(evidence::Baseline::load(folder + "/baseline"));
  const auto overlay = TRY(transfer::load_result(folder + "/result"));
  landing.changes = TRY(baseline.compare(overlay)).changes;
  landing.conflicts = TRY(transfer::conflicts(baseline, overlay, landing.changes));
  if (!landing.conflicts.empty()) {
    return fail("nothing was applied: lane ", lane.name, " conflicts with newer work at ",
                transfer::some_of(landing.conflicts),
                "; set that work aside, or merge by hand from `lane diff ", lane.name, '`');
  }
  if (auto applied = transfer::apply(baseline, overlay, landing.changes, writing.journal); !applied) {
    applied.error().message.insert(0, "nothing was applied: ");
    return applied;
  }
  lane.state = registry::State::kCompleted;
  lane.fate = registry::Fate::kApplied;
  lane.note = "applied to the work tree";
  if (const auto saved = registry.save(lane); !saved) {
    console::say(concat("the changes are applied, but that could not be recorded: ", saved.error().message,
                        "; run `lane apply ", lane.name, "` again"),
                 console::Tone::kWarning);
  }
  return {};
}

void tell_of(const registry::Lane& lane, const Landing& landing) {
  if (landing.changes.empty()) return console::say(concat("lane ", lane.name, " has nothing left to apply"));
  console::say(concat("applied ", count_of(landing.changes.size(), "change"), " from lane ", lane.name,
                      " to ", lane.worktree),
               console::Tone::kGood);
  for (const auto& change : landing.changes) {
    if (!change.flag.empty())
      console::detail(concat(change.path, ": ", change.flag), console::Tone::kWarning);
  }
}

Result<int> run_apply(const Arguments& arguments) {
  auto registry = TRY(registry::Registry::open());
  auto lane = TRY(registry.find(arguments.get("LANE")));
  Landing landing;
  const auto landed = land(registry, lane, landing);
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
