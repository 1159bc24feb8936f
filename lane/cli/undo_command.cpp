// lane undo, lane redo
#include "common/host/console.hpp"
#include "common/host/question.hpp"
#include "common/sys/file.hpp"
#include "common/wire/json.hpp"
#include "evidence/verdict.hpp"
#include "lane/cli/commands.hpp"
#include "lane/cli/watching.hpp"
#include "lane/run/afterwards/undo.hpp"
#include "lane/workspace/transfer/path_rules.hpp"

namespace lanekeep::cli {
namespace {

using run::Extent;

void warn_of_paths(std::string_view what, const Strings& paths) {
  if (!paths.empty()) console::say(concat(what, transfer::some_of(paths)), Tone::kWarning);
}

Strings newer_ignored_in(const run::Undone& undone) {
  Strings paths;
  for (const auto& [path, copy] : undone.left_alone.newer_ignored) paths.push_back(path);
  return paths;
}

// False if there was nothing to tell of. `verb` is such as "put back".
bool tell_of_files(const run::Reversal& reversal, std::string_view verb, std::string_view verb_in_result,
                   std::string_view result) {
  if (reversal.settled_earlier) console::say("settled an earlier apply or undo that was cut short");
  const auto& others = reversal.side_effects;
  if (reversal.paths.empty()) {
    if (!others.empty())
      console::say(concat(verb, " folders and permissions: ", transfer::some_of(others)), Tone::kGood);
    return !others.empty();
  }
  console::say(
      concat(reversal.in_worktree ? verb : verb_in_result, ' ', count_of(reversal.paths.size(), "path"),
             reversal.in_worktree ? "" : result, ": ", transfer::some_of(reversal.paths)),
      Tone::kGood);
  if (!others.empty()) console::detail("and folders and permissions: " + transfer::some_of(others));
  return true;
}

void tell_of_undo(const registry::Lane& lane, const run::Undone& undone, Extent extent) {
  constexpr std::size_t kMostCopiesNamed = 5;
  if (tell_of_files(undone, "put back", "took", " out of the result")) {
    console::detail("to have them again: lane redo " + lane.name);
    if (!undone.kept_patch.empty()) console::detail("the patch from before is kept as " + undone.kept_patch);
  } else {
    console::say(concat(lane.name, " has nothing ", extent == Extent::kUnowned ? "unowned " : "", "to undo"));
  }
  const auto& alone = undone.left_alone;
  warn_of_paths("no patch holds these, so their only copies are now: ", undone.only_copies);
  warn_of_paths("left as you committed them: ", alone.committed);
  warn_of_paths(
      "left for you to check with `git diff`, since they hold both a commit of yours and other changes: ",
      alone.entangled);
  warn_of_paths("left as they are, since these ignored files changed again after the lane: ",
                newer_ignored_in(undone));
  std::size_t named = 0;
  for (const auto& [path, copy] : alone.newer_ignored) {
    if (!copy.empty() && ++named <= kMostCopiesNamed)
      console::detail(concat(path, " from before the lane is kept as ", copy));
  }
  warn_of_paths("ignored files that it made stay, and those with no copy cannot be put back: ",
                undone.ignored);
  warn_of_paths("undo cannot put back what the lane may have changed in these ignored folders: ",
                undone.unexamined);
  if (lane.verdict == static_cast<int>(evidence::VerdictCode::kGitBoundary)) {
    console::say(
        concat("undo does not touch git; `lane show ", lane.name, "` says what crossed that boundary"),
        Tone::kWarning);
  }
}

Result<bool> ask_before_undo(const Strings& paths) {
  console::say(
      "these files go back to how they were before the lane, and any edits that you made in them while it "
      "ran go too:",
      Tone::kWarning);
  for (const auto& path : paths) console::detail(path);
  return question::confirm("Undo them? `lane redo` can bring them back.");
}

// `done` is "undone" or "redone". `more` has the command's own fields.
Result<int> end_reversal(const Arguments& arguments, const registry::Lane& lane,
                         const run::Reversal& reversal, Result<> outcome, const std::string& done,
                         const Json& more) {
  if (!outcome && reversal.files_done) {
    outcome.error().message =
        concat("the files are back, but the lane's record is not up to date: ", outcome.error().message,
               "; once that is mended, repeat this command");
  } else if (!outcome) {
    outcome.error().message.insert(0, concat("nothing was ", done, ": "));
  }
  if (arguments.has("--json")) {
    Json report{{"lane", lane.name},
                {"state", to_text(lane.state)},
                {"restored", reversal.paths},
                {"conflicts", reversal.left_alone.conflicts},
                {"side_effects", reversal.side_effects}};
    report.update(more);
    report[done] = reversal.files_done;
    if (!outcome) report["error"] = outcome.error().message;
    print(to_json_text(report, 2) + '\n');
  }
  TRY(std::move(outcome));
  return 0;
}

Result<int> run_undo(const Arguments& arguments) {
  auto registry = TRY(registry::Registry::open());
  auto lane = TRY(registry.find(lane_named(arguments)));
  run::Undone undone;
  run::UndoTerms terms{.extent = arguments.has("--unowned") ? Extent::kUnowned : Extent::kEverything,
                       .listener = show_event};
  if (!arguments.has("--yes") && question::can_ask()) terms.confirm = ask_before_undo;
  if (!arguments.has("--json")) terms.when_files_done = [&] { tell_of_undo(lane, undone, terms.extent); };
  auto outcome = run::undo(registry, lane, terms, undone);
  return end_reversal(arguments, lane, undone, std::move(outcome), "undone",
                      {{"ignored", undone.ignored},
                       {"unexamined", undone.unexamined},
                       {"committed", undone.left_alone.committed},
                       {"entangled", undone.left_alone.entangled},
                       {"newer_ignored", newer_ignored_in(undone)},
                       {"only_copies", undone.only_copies}});
}

Result<int> run_redo(const Arguments& arguments) {
  auto registry = TRY(registry::Registry::open());
  auto lane = TRY(registry.find(lane_named(arguments)));
  run::Redone redone;
  const auto tell = [&] {
    if (arguments.has("--json")) return;
    if (!tell_of_files(redone, "brought back", "put", " back into the result"))
      console::say(lane.name + " has nothing to redo");
    if (redone.keeps_verdict) {
      console::say(
          lane.name +
              " has run again or been committed since that undo, so its verdict does not cover these files",
          Tone::kWarning);
    }
  };
  auto outcome = run::redo(registry, lane, tell, show_event, redone);
  if (redone.more_to_redo && !arguments.has("--json"))
    console::detail("for what was undone before that, repeat: lane redo " + lane.name);
  return end_reversal(arguments, lane, redone, std::move(outcome), "redone",
                      {{"keeps_verdict", redone.keeps_verdict}, {"more_to_redo", redone.more_to_redo}});
}

}  // namespace

Command undo_command() {
  return {
      .name = "undo",
      .summary = "Put the files that a lane changed back as they were before it",
      .example = "lane undo last --unowned",
      .options =
          {{"LANE", "", "A lane's name, or `last` for this repository's latest", Count::kRequired, {"last"}},
           {"--unowned", "", "Only the paths that it does not own; then judge it again"},
           {"--yes", "", "Do not ask at the terminal"},
           {"--json", "", "Print what was put back, or why nothing was, as JSON"}},
      .run = run_undo};
}

Command redo_command() {
  return {
      .name = "redo",
      .summary = "Bring back the work that `lane undo` took out",
      .example = "lane redo last",
      .options = {kLaneOperand, {"--json", "", "Print what was brought back, or why nothing was, as JSON"}},
      .run = run_redo};
}

}  // namespace lanekeep::cli
