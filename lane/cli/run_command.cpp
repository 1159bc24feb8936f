// lane run, lane resume
#include "lane/cli/run_command.hpp"
#include "common/host/console.hpp"
#include "common/host/interruption.hpp"
#include "common/host/question.hpp"
#include "common/sys/install.hpp"
#include "common/sys/path.hpp"
#include "lane/agents/equip.hpp"
#include "lane/cli/background.hpp"
#include "lane/cli/commands.hpp"
#include "lane/cli/json_output.hpp"
#include "lane/cli/task_options.hpp"
#include "lane/cli/watching.hpp"
#include "lane/run/follow_up.hpp"
#include "lane/run/lane_run.hpp"
#include "lane/workspace/workspace.hpp"

namespace lanekeep::cli {
namespace {

const Option kManifestFlag{"--json", "",
                           "Print the manifest on stdout; the command's own stdout goes to stderr"};

// The guard would find the same, but only after a lane had been set up and announced.
bool is_missing_on_host(const run::Task& task) {
  if (!workspace::traits_of(task.place).is_checkout || task.policy.environment.set.contains("PATH"))
    return false;
  const auto& name = task.command.front();
  if (contains(name, "/")) return !is_within(name, "/lane") && !path_exists(path_join(task.folder, name));
  return !name.starts_with("lane-") && !find_program(name, variable("PATH") + ":/usr/bin:/bin");
}

Result<run::Ended> admit_and_run(const Arguments& arguments, AskedTask asked,
                                 const std::optional<run::FollowUp>& earlier, const run::Listener& listener,
                                 std::string& conflict) {
  auto& task = asked.task;
  auto machine = TRY(run::machine_for(task, listener));
  auto registry = TRY(registry::Registry::open());
  if (asked.file) task.approvals = TRY(policy::require_approval(registry, *asked.file));
  if (arguments.has("--finding")) {
    const auto& finding =
        task.approvals.emplace_back(TRY(policy::require_correction(registry, arguments.get("--finding"))));
    task.policy.brief +=
        concat(task.policy.brief.empty() ? "" : "\n\n", "Correct this finding:\n\n", finding.content);
  }
  TRY(asked.equip ? asked.equip(registry, task) : agents::equip(registry, task));
  TRY(interruption::watch());
  auto admitted = TRY(earlier ? run::readmit(registry, earlier->lane, earlier->baseline, conflict)
                              : run::admit(registry, task, conflict));
  TerminalAsker asker;
  return run::run_lane(registry, std::move(admitted), std::move(task), std::move(machine), listener, &asker);
}

// A first run, or a follow-up to `earlier`.
Result<run::Ended> start_and_finish(const Arguments& arguments, const RunDefaults& defaults, AskedTask asked,
                                    const std::optional<run::FollowUp>& earlier, std::string& conflict) {
  auto& task = asked.task;
  if (defaults.adjust) TRY(defaults.adjust(asked));
  const auto listener = defaults.listener ? defaults.listener : show_event;
  if (arguments.has("--json")) task.streams.fds[1] = STDERR_FILENO;
  if (is_missing_on_host(task)) {
    console::say(
        concat(task.command.front(), ": command not found; check its spelling, or put its folder on PATH"),
        Tone::kBad);
    return run::Ended{127};
  }
  if (arguments.has("--detach")) {
    task.streams.detaching = run::Detaching::kAtOnce;
  } else if (has_whole_terminal(task.streams)) {
    task.streams.detaching = task.front_door ? run::Detaching::kByKeysOrLoss : run::Detaching::kByKeys;
  }
  auto ended = TRY(run_detachably(
      task.streams, listener, conflict, [&](const run::Listener& heard_by, std::string& in_the_way) {
        return admit_and_run(arguments, std::move(asked), earlier, heard_by, in_the_way);
      }));
  if (!ended.detached.empty() && arguments.has("--detach") && !arguments.has("--json"))
    print(ended.detached + '\n');
  return ended;
}

// Where the last run had network or keys that `task` was not given: asks at the terminal, or says how to get
// them.
Result<> offer_network_again(const run::FollowUp& earlier, run::Task& task) {
  const auto& tree = task.repository.worktree;
  const auto now = policy::grants(task.policy, tree);
  auto lapsed = earlier.lapsed;
  if (!task.policy.agent.empty()) lapsed.agent.clear();
  // A key that is given anew, perhaps from another source, has not lapsed.
  std::erase_if(lapsed.broker.secrets, [&](const broker::Secret& key) {
    return std::ranges::count(task.policy.broker.secrets, key.name, &broker::Secret::name) > 0;
  });
  auto missing = policy::grants(lapsed, tree);
  std::erase_if(missing, [&](const std::string& grant) { return std::ranges::count(now, grant) > 0; });
  if (missing.empty()) return {};

  console::say("its network and keys ended with the last run, which could:", Tone::kWarning);
  for (const auto& grant : missing) console::detail(grant);
  if (!question::can_ask()) {
    console::detail("to have them again, repeat --allow-net, --allow-registry, --agent or --policy");
  } else if (TRY(question::confirm("Allow them again?"))) {
    policy::add_network(lapsed, task.policy);
  }
  return {};
}

}  // namespace

Result<run::Ended> first_run(const Arguments& arguments, const RunDefaults& defaults, std::string& conflict) {
  auto asked = TRY(task_from(arguments, std::nullopt, defaults.policy));
  if (arguments.has("--run-dir")) asked.task.run_folder = TRY(resolve_path(arguments.get("--run-dir")));
  TRY(run::check_folders(TRY(state_folder(current_environment())), asked.task));
  return start_and_finish(arguments, defaults, std::move(asked), std::nullopt, conflict);
}

Result<run::Ended> follow_up(const Arguments& arguments, const RunDefaults& defaults, std::string& conflict) {
  const auto earlier = TRY(run::find_follow_up(
      lane_named(arguments),
      arguments.has("--new-baseline") ? run::BaselineChoice::kNew : run::BaselineChoice::kKeep,
      arguments.has("--adopt") ? run::OthersEdits::kAdopt : run::OthersEdits::kRefuse, console::tell));
  auto asked = TRY(task_from(arguments, earlier.task, defaults.policy));
  if (arguments.has("--markers") && !arguments.has("--refresh"))
    return fail("--markers is about the conflicts of a refresh; add --refresh");
  if (arguments.has("--refresh")) asked.task.refresh = {.markers = arguments.has("--markers")};
  TRY(offer_network_again(earlier, asked.task));
  return start_and_finish(arguments, defaults, std::move(asked), earlier, conflict);
}

Command run_command() {
  auto options = task_options();
  options.push_back(
      {"--finding", "FILE", "Add this finding to the brief; it needs `lane approve correction`"});
  options.push_back({"--run-dir", "DIR", "Write the run's record here"});
  options.push_back(kManifestFlag);
  return {.name = "run",
          .summary = "Run a command in a lane, and judge what it changed",
          .example = "lane run --own 'src/parser/**' -- my-agent \"fix the parser\"",
          .options = std::move(options),
          .rest = Rest::kAfterDashes,
          .run = reporting([](const Arguments& arguments, std::string& conflict) {
            return first_run(arguments, {}, conflict);
          })};
}

Command resume_command() {
  auto options = follow_up_options();
  options.insert(options.begin(), kLaneOperand);
  options.push_back({"--adopt", "", "Count what was edited since its last run as the lane's work"});
  options.push_back(
      {"--refresh", "", "In a copy: first bring in your newer work, and merge the lane's with it"});
  options.push_back(
      {"--markers", "", "With --refresh: leave conflict markers in the copy, and run all the same"});
  options.push_back({"--new-baseline", "", "Judge only what changes from now on"});
  options.push_back(kManifestFlag);
  return {.name = "resume",
          .summary = "Run another command in a lane that has ended, and judge all of its work together",
          .example = "lane resume last -- my-agent --continue \"now add a test\"",
          .options = std::move(options),
          .rest = Rest::kAfterDashes,
          .run = reporting([](const Arguments& arguments, std::string& conflict) {
            return follow_up(arguments, {}, conflict);
          })};
}

}  // namespace lanekeep::cli
