#include "common/git/wildcard.hpp"
#include "common/host/console.hpp"
#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "common/wire/json.hpp"
#include "evidence/verdict.hpp"
#include "lane/cli/commands.hpp"
#include "lane/cli/from_root.hpp"
#include "lane/cli/watching.hpp"
#include "lane/registry/registry.hpp"
#include "lane/run/afterwards/apply.hpp"
#include "lane/workspace/transfer/path_rules.hpp"

namespace lanekeep::cli {
namespace {

constexpr std::string_view kLockFiles =
    "package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml bun.lock bun.lockb deno.lock uv.lock "
    "poetry.lock pdm.lock Pipfile.lock pylock*.toml requirements*.txt pixi.lock conda-lock.yml Cargo.lock "
    "go.sum "
    "Gemfile.lock composer.lock mix.lock pubspec.lock Podfile.lock Package.resolved packages.lock.json "
    "gradle.lockfile conan.lock";

Strings lock_files_in(const run::Applied& landing) {
  Strings paths;
  for (const auto& change : landing.changes) {
    if (git::fits_any(kLockFiles, name_of(change.path))) paths.push_back(change.path);
  }
  return paths;
}

void tell_of(const registry::Lane& lane, const run::Applied& landing) {
  if (landing.changes.empty() && landing.remaining.empty()) {
    console::say(concat("lane ", lane.name, " has nothing left to apply"));
    if (lane.fate == registry::Fate::kUndone)
      console::detail("it was undone; to have it again: lane redo " + lane.name);
    return;
  }
  console::say(concat("applied ", count_of(landing.changes.size(), "change"), " from lane ", lane.name,
                      " to ", lane.worktree),
               Tone::kGood);
  for (const auto& change : landing.changes) {
    if (!change.flag.empty()) console::detail(concat(change.path, ": ", change.flag), Tone::kWarning);
  }
  const auto list = [](std::string_view what, const Strings& paths, Tone tone) {
    if (!paths.empty()) console::detail(concat(what, transfer::some_of(paths)), tone);
  };
  list("merged with your newer work: ", landing.merged, Tone::kPlain);
  list("settle the conflict markers in: ", landing.marked, Tone::kWarning);
  list("not applied, and still in the lane: ", landing.remaining,
       landing.conflicts.size() > landing.marked.size() ? Tone::kWarning : Tone::kPlain);
  list("install the dependencies again, since the lane's own stay in its copy and these changed: ",
       lock_files_in(landing), Tone::kWarning);
}

Result<int> run_apply(const Arguments& arguments) {
  auto registry = TRY(registry::Registry::open());
  auto lane = TRY(registry.find(lane_named(arguments)));
  transfer::MergeTerms terms{.markers = arguments.has("--markers")};
  for (const auto& glob : arguments.all("--only")) terms.only.push_back(TRY(evidence::normalise_glob(glob)));
  TRY(confirm_meant_from_root(arguments, "--only", Typed::kGlobs, lane.repository));
  run::Applied landing;
  const auto landed = run::apply(registry, lane, terms, show_event, landing);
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
                {"conflicts", landing.conflicts},
                {"merged", landing.merged},
                {"marked", landing.marked},
                {"remaining", landing.remaining},
                {"lock_files", lock_files_in(landing)}};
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
          .summary = "Merge the changes from a lane's copy into your checkout",
          .example = "lane apply last",
          .options = {kLaneOperand,
                      {"--only", "GLOB",
                       "Only these paths, from the repository's root; the lane keeps the rest", Count::kMany},
                      {"--markers", "", "Where lines conflict with yours, write conflict markers"},
                      {"--json", "", "Print what was applied, or why nothing was, as JSON"}},
          .run = run_apply};
}

}  // namespace lanekeep::cli
