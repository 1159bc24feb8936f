// lane claude, lane codex, lane gemini, lane opencode, lane login
#include "lane/cli/commands.hpp"

#include <algorithm>

#include "common/git/wildcard.hpp"
#include "common/host/console.hpp"
#include "common/host/digest.hpp"
#include "common/host/question.hpp"
#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/spawn.hpp"
#include "lane/agents/own/own_agent.hpp"
#include "lane/agents/own/sign_ins.hpp"
#include "lane/cli/front_door/defaults.hpp"
#include "lane/cli/front_door/last_question.hpp"
#include "lane/cli/front_door/usual_secrets.hpp"
#include "lane/cli/json_output.hpp"
#include "lane/cli/run_command.hpp"
#include "lane/cli/watching.hpp"
#include "lane/report/summary.hpp"
#include "lane/run/stored_task.hpp"
#include "lane/workspace/copy/at_rest.hpp"
#include "lane/workspace/transfer/path_rules.hpp"
#include "lane/workspace/workspace.hpp"

namespace lanekeep::cli {
namespace {

constexpr std::size_t kMostLinesAtTheEnd = 20;

class FrontDoor {
 public:
  FrontDoor(std::string agent, Arguments arguments)
      : agent_(std::move(agent)), arguments_(std::move(arguments)) {}

  Result<run::Ended> run(std::string& conflict) {
    const auto repository = TRY(git::find_repository("."));
    if (!continues() && !arguments_.has("--on") && !arguments_.has("--vm") && !arguments_.has("--in-place") &&
        !arguments_.has("--worktree")) {
      if (const auto kind = TRY(machine::first_that_works(arguments_.get("--image"), repository.worktree));
          kind != machine::Kind::kLocal)
        suggest("--on", std::string(to_text(kind)));
    }
    if (!continues() && !on_another_machine()) TRY(check_installed());
    RunDefaults defaults{TRY(personal_defaults(repository.worktree)),
                         [this](AskedTask& asked) { return adjust(asked); },
                         [this](const run::Event& event) { return show(event); }};
    {
      auto registry = TRY(registry::Registry::open());
      state_folder_ = registry.state_folder();
      if (!arguments_.has("--policy")) {
        if (const auto path = TRY(offer_repository_policy(registry, repository.worktree)))
          suggest("--policy", *path);
      }
      TRY(continues() ? aim_at_last_lane(registry, repository) : set_new_lanes_flags(registry, repository));
    }
    suggest("--agent", agent_);
    auto ended = TRY((continues() ? follow_up : first_run)(arguments_, defaults, conflict));
    if (asks_about_) TRY(ask_what_to_do(*asks_about_));
    return ended;
  }

 private:
  [[nodiscard]] bool continues() const { return arguments_.has("--continue"); }
  [[nodiscard]] bool on_another_machine() const {
    return arguments_.has("--vm") || to_lower(arguments_.get("--on", "local")) != "local";
  }
  [[nodiscard]] Result<> check_installed() const {
    if (find_program(agent_, variable("PATH"))) return {};
    return fail(agent_, " is not installed, or not on PATH; install it as its maker says, and try again");
  }
  void suggest(const std::string& flag, const std::string& value = {}) {
    arguments_.given.insert({flag, {value}});
  }

  // Newest first.
  Result<std::vector<registry::Lane>> lanes_of_the_agent(registry::Registry& registry,
                                                         const git::Repository& repository,
                                                         std::size_t most) const {
    std::vector<registry::Lane> lanes;
    for (auto& lane : TRY(registry.list(repository.common_folder))) {
      const auto task = run::stored_task(lane);
      if (task && task->policy.agent == agent_ && task->origin == repository.worktree)
        lanes.push_back(std::move(lane));
      if (lanes.size() == most) break;
    }
    return lanes;
  }

  Result<> aim_at_last_lane(registry::Registry& registry, const git::Repository& repository) {
    const auto allowed = follow_up_options();
    for (const auto& [flag, values] : arguments_.given) {
      if (std::ranges::count(allowed, flag, &Option::name) == 0 &&
          !git::fits_any("--continue --ask --no-trace --refresh --markers --json --hide", flag))
        return fail("a lane keeps its ", flag, " through --continue; leave one of them out");
    }
    const auto lanes = TRY(lanes_of_the_agent(registry, repository, 1));
    if (lanes.empty())
      return fail("this repository has no lane of ", agent_, " to continue; run `lane ", agent_, '`');
    suggest("LANE", lanes.front().name);
    return {};
  }

  Result<> set_new_lanes_flags(registry::Registry& registry, const git::Repository& repository) {
    if (arguments_.has("--refresh") || arguments_.has("--markers"))
      return fail("--refresh is for an earlier lane's copy; add --continue");
    const bool elsewhere = arguments_.has("--worktree") || on_another_machine() || arguments_.has("--copy");
    if (arguments_.has("--in-place") && elsewhere)
      return fail("--in-place goes with no --copy, --vm, --on or --worktree; drop one");
    const bool on_a_copy = !arguments_.has("--in-place") && !arguments_.has("--worktree");
    if (on_a_copy) suggest("--copy");
    if (on_a_copy && !arguments_.has("--read-only")) suggest("--git", "private");
    suggest("--allow-empty");
    suggest("--refusals", "note");
    if (!on_a_copy) return {};
    // --continue will no longer mean the last lane, so if that has landed, its files can serve as this one's.
    return registry.database().transaction([&]() -> Result<> {
      for (const auto& last : TRY(lanes_of_the_agent(registry, repository, 1))) {
        if (last.state == registry::State::kCompleted)
          workspace::leave_as_spare(state_folder_, last.worktree, last.files().copy());
      }
      return {};
    });
  }

  Result<> adjust(AskedTask& asked) {
    auto& task = asked.task;
    task.front_door = true;
    if (task.trace == run::Task::Trace::kNo && !arguments_.has("--no-trace"))
      task.trace = run::Task::Trace::kIfPossible;
    if (task.policy.name.empty()) task.policy.name = agent_;
    const auto find = [this](const evidence::Baseline& baseline,
                             const wire::Boundary& boundary) -> Result<Strings> {
      auto usual = TRY(find_usual_secrets(baseline, boundary));
      hidden_ = std::move(usual.names);
      return usual.to_hide;
    };
    if (continues()) {
      if (task.machine.kind == machine::Kind::kLocal) TRY(check_installed());
      // Its baseline is old, and the checkout may have new ones.
      for (auto& path : TRY(find(TRY(evidence::Baseline::look(task.repository)), task.policy.boundary)))
        task.policy.boundary.hide.push_back(std::move(path));
    } else {
      task.find_more_to_hide = find;
    }
    task.command = {agent_};
    asked.equip = [this](registry::Registry& registry, run::Task& equipped) -> Result<> {
      equipped.command = arguments_.rest;
      brought_ = TRY(agents::equip_own_agent(registry, equipped, {arguments_.has("--ask"), continues()}));
      private_git_ = equipped.private_git;
      for (const auto& exception : equipped.as_asked.value_or(policy::Policy{}).broker.network)
        reach_.push_back(exception.to);
      for (const auto& list : {equipped.policy.registries, brought_.servers})
        reach_.insert(reach_.end(), list.begin(), list.end());
      return {};
    };
    return {};
  }

  Result<> show(const run::Event& event) {
    if (const auto* opening = std::get_if<run::Opening>(&event)) return show_opening(*opening);
    const auto* closing = std::get_if<run::Closing>(&event);
    if (closing == nullptr) return show_event(event);
    auto manifest = closing->manifest;
    // Codex asks for its maker's news at each start, whatever its settings. That needs no word of advice.
    std::erase_if(manifest.at("denied").get_ref<Json::array_t&>(), [this](const Json& denial) {
      return agent_ == "codex" && denial.at("to") == "raw.githubusercontent.com:443" &&
             denial.at("count") == 1;
    });
    auto lines = TRY(report::closing_lines(closing->lane, manifest, kMostLinesAtTheEnd));
    if (manifest.at("changes").empty() && manifest.at("verdict").at("code") == 0)
      lines.front() = {
          concat("nothing changed; `lane ", agent_, " --continue` goes on with the conversation")};
    if (!manifest.at("changes").empty() && question::can_ask() && !arguments_.has("--json")) {
      asks_about_ = closing->lane.name;
      // The question takes the place of what follows.
      lines.erase(std::ranges::find_if(
                      lines, [](const report::Line& line) { return line.text.starts_with("record "); }),
                  lines.end());
    }
    for (const auto& line : lines)
      (&line == lines.data() ? console::say : console::detail)(line.text, line.tone);
    // An agent prints its own command for that as it ends, with its permission questions off.
    if (asks_about_)
      console::detail(
          concat("to resume, use `lane ", agent_, " --continue`, since ", agent_, " alone has no sandbox"),
          Tone::kQuiet);
    return {};
  }

  // Two lines, and then only what is amiss.
  Result<> show_opening(const run::Opening& opening) const {
    const auto& lane = opening.lane;
    console::say(concat(lane.name, " runs ", workspace::Workspace::of(lane)->where(),
                        private_git_ ? " with a git of its own" : "", ", on ", brought_.account));
    console::detail(
        concat(
            "it reaches ", reach_.empty() ? "only its model" : "its model and " + transfer::some_of(reach_),
            hidden_.empty() ? ""
                            : concat("; hidden: ", transfer::some_of(hidden_), " (--show gives one back)")),
        Tone::kQuiet);
    for (const auto& line : report::opening_lines(lane, opening.contract)) {
      if (line.tone == Tone::kWarning) console::detail(line.text, line.tone);
    }
    for (const auto& lines : {opening.warnings, brought_.advice}) {
      for (const auto& line : lines) console::detail(line, Tone::kWarning);
    }
    // The same list at each start would soon go unread.
    const auto told = concat(state_folder_, "/told/", sha256_of(join(brought_.left_out, "\n")));
    if (brought_.left_out.empty() || (path_exists(told) && question::can_ask())) return {};
    for (const auto& line : brought_.left_out) console::detail("not brought: " + line, Tone::kWarning);
    return question::can_ask() ? make_folders(told) : Result<>();
  }

  std::string agent_;
  Arguments arguments_;
  std::string state_folder_;
  Strings hidden_, reach_;
  agents::Brought brought_;
  bool private_git_ = false;
  std::optional<std::string> asks_about_;
};

Command agent_command(const std::string& agent) {
  std::vector<Option> options{
      {"--continue", "", "Follow up this repository's last lane of this agent, and its conversation"},
      {"--refresh", "", "With --continue: first bring your newer work into the copy"},
      {"--markers", "", "With --refresh: leave conflict markers in the copy, and run all the same"},
      {"--ask", "", "Leave the agent's own permission questions on"},
      {"--no-trace", "", "Do not put the programs that it starts on record"},
      {"--in-place", "", "Work in your checkout, with read-only git, and not in a copy"}};
  std::ranges::copy_if(task_options(), std::back_inserter(options), [](const Option& option) {
    return !git::fits_any("--agent --allow-empty", option.name);
  });
  options.push_back({"--json", "", "Print the manifest on stdout, and ask nothing"});
  return {.name = agent,
          .summary = concat("Start ", agent, " with your settings, in a private copy of this repository"),
          .example = concat("lane ", agent, " --allow-registry npm"),
          .options = std::move(options),
          .rest = Rest::kAfterDashes,
          .needs_rest = false,
          .rest_label = "[-- AGENT_ARGUMENT...]",
          .run = reporting([agent](const Arguments& arguments, std::string& conflict) {
            return FrontDoor(agent, arguments).run(conflict);
          })};
}

Result<int> log_in(const Arguments& arguments) {
  const auto agent = to_lower(arguments.get("AGENT"));
  if (agent != "codex" && agent != "claude")
    return fail("only codex and claude can use a subscription; give ", agent, " an API key");
  const auto state = TRY(registry::Registry::open()).state_folder();
  if (arguments.has("--forget")) {
    console::say(concat(TRY(agents::forget_sign_in(state, agent)) ? "removed the" : "there was no",
                        " sign-in for ", agent));
    return 0;
  }
  if (agent == "claude")
    return fail("Claude Code must hold its sign-in itself; run `lane claude`, and type /login");
  TRY(agents::sign_in_to_codex(state, arguments.rest));
  console::say("signed in; `lane codex` uses this whenever you have no API key set", Tone::kGood);
  return 0;
}

}  // namespace

std::vector<Command> front_door_commands() {
  std::vector<Command> commands;
  for (const auto& agent : agents::own_agents()) commands.push_back(agent_command(agent));
  commands.push_back({.name = "login",
                      .summary = "Sign in to ChatGPT for your lanes, which never see the token",
                      .example = "lane login codex -- --device-auth",
                      .options = {{"AGENT",
                                   "",
                                   "The agent: codex, or claude together with --forget",
                                   Count::kRequired,
                                   {"codex", "claude"}},
                                  {"--forget", "", "Remove the sign-in that your lanes use"}},
                      .rest = Rest::kAfterDashes,
                      .needs_rest = false,
                      .rest_label = "[-- LOGIN_ARGUMENT...]",
                      .run = log_in});
  return commands;
}

}  // namespace lanekeep::cli
