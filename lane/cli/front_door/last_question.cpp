#include "lane/cli/front_door/last_question.hpp"

#include <algorithm>
#include "common/git/wildcard.hpp"
#include "common/host/console.hpp"
#include "common/host/question.hpp"
#include "lane/cli/commands.hpp"
#include "lane/gate/commit_gate.hpp"
#include "lane/record/record.hpp"
#include "lane/report/next_steps.hpp"
#include "lane/report/summary.hpp"
#include "lane/run/stored_task.hpp"
#include "lane/workspace/workspace.hpp"

namespace lanekeep::cli {
namespace {

// Shows what the gate would object to, and returns such words as "2 commits, tests pass".
Result<Strings> look_over(registry::Registry& registry, const registry::Lane& lane, const run::Task& task) {
  const auto candidate = TRY(gate::check_for_commit(registry, lane, {.keep_commits = task.private_git},
                                                    gate::Testing::kWheneverPossible));
  Strings facts;
  const auto commits = std::ranges::count_if(
      candidate.steps, [](const gate::CommitStep& step) { return step.message.has_value(); });
  if (commits > 0) facts.push_back(count_of(commits, "commit"));
  for (const auto& [condition, status, detail, ran] : candidate.checklist.checks) {
    if (condition.id == "tests") {
      facts.emplace_back(task.policy.tests.empty()       ? "no tests named"
                         : status == gate::Status::kPass ? "tests pass"
                         : status == gate::Status::kFail ? "tests FAIL"
                                                         : "tests not run");
    }
    if (condition.id == "old_tests" && status == gate::Status::kFail)
      facts.emplace_back("the OLD tests FAIL");
    // The brief is the operator's to judge, and the verdict has been shown.
    if ((status == gate::Status::kFail || contains(detail, "WARNING")) &&
        !git::fits_any("brief verdict owned", condition.id))
      console::detail(report::labelled("flagged", detail), Tone::kWarning);
  }
  return facts;
}

Strings commit_words(const registry::Lane& lane, const run::Task& task) {
  Strings words{"commit", lane.name};
  if (!task.policy.brief.empty()) words.emplace_back("--brief-met");
  if (task.private_git) words.emplace_back("--keep-commits");
  const auto brief = split(task.policy.brief, '\n');
  words.insert(words.end(), {"-m", brief.empty() ? "Work of lane " + lane.name : brief.front()});
  return words;
}

}  // namespace

Result<> ask_what_to_do(const std::string& lane_name) {
  auto registry = TRY(registry::Registry::open());
  const auto lane = TRY(registry.find(lane_name));
  const auto task = TRY(run::stored_task(lane));
  const auto manifest = TRY(record::read_manifest(lane.files()));
  auto facts = TRY(look_over(registry, lane, task));
  facts.insert(facts.begin(), count_of(manifest.value("changes", Json::array()).size(), "file") + " changed");

  const auto traits = workspace::traits_of(lane.place);
  const auto text = concat(join(facts, ", "), ".  ", traits.is_copy ? "[a]pply  " : "",
                           "[c]ommit  [d]iff  [k]eep  ", traits.is_checkout ? "[x] undo" : "[x] discard");
  const std::map<char, Strings> commands{
      {'a', {"apply", lane.name}},
      {'c', commit_words(lane, task)},
      {'d', {"diff", lane.name}},
      {'x', traits.is_checkout ? Strings{"undo", lane.name} : Strings{"discard", lane.name, "--force"}}};
  for (;;) {
    const auto key = question::choose(text, traits.is_copy ? "acdkx" : "cdkx").value_or('k');
    if (key == 'k') break;
    if (dispatch(all_commands(), commands.at(key)) == 0 && key != 'd') return {};
  }
  console::say(concat("kept as ", lane.name, "; `lane ", task.policy.agent, " --continue` goes on with it"));
  for (const auto& line : report::next_lines(lane, report::next_steps(lane, manifest)))
    console::detail(line.text);
  return {};
}

}  // namespace lanekeep::cli
