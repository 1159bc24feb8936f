#include "lane/cli/task_options.hpp"

#include <algorithm>

#include "common/sys/path.hpp"
#include "common/sys/units.hpp"
#include "guard/profile.hpp"
#include "lane/cli/from_root.hpp"
#include "lane/policy/combined.hpp"
#include "lane/registry/registry.hpp"
#include "lane/run/published_ports.hpp"
#include "lane/workspace/transfer/hidden_paths.hpp"
#include "lane/workspace/workspace.hpp"

namespace lanekeep::cli {
namespace {

void extend(Strings& list, const Strings& more) { list.insert(list.end(), more.begin(), more.end()); }

template <typename T, typename Parse>
Result<> read_flag(const Arguments& arguments, std::string_view flag, T& to, Parse parse) {
  if (!arguments.has(flag)) return {};
  const auto value = parse(arguments.get(flag));
  if (!value) return fail(flag, ": ", value.error().message);
  to = *value;
  return {};
}

template <typename T, typename Parse>
Result<> read_limit(const Arguments& arguments, std::string_view flag, T& to, Parse parse) {
  TRY(read_flag(arguments, flag, to, parse));
  if (arguments.has(flag) && to == T{}) return fail(flag, " must be above 0; leave it out to have no limit");
  return {};
}

Result<> add_boundary(const Arguments& arguments, run::Task& task) {
  auto& boundary = task.policy.boundary;
  wire::Boundary typed{.read = arguments.all("--read"),
                       .write = arguments.all("--write"),
                       .hide = arguments.all("--hide"),
                       .show = arguments.all("--show")};
  for (const auto* paths : {&typed.read, &typed.write, &typed.hide, &typed.show}) {
    if (std::ranges::count(*paths, "") > 0)
      return fail("--read, --write, --hide and --show need a path, and one is empty");
  }
  // "Anywhere" means just that, in whichever folder it is typed.
  for (auto* globs : {&typed.hide, &typed.show}) {
    for (auto& glob : *globs) {
      if (glob.starts_with("**/")) glob = path_join(task.repository.worktree, glob);
    }
  }
  policy::anchor_paths(typed, task.folder, variable("HOME"));
  extend(boundary.read, typed.read);
  extend(boundary.write, typed.write);
  extend(boundary.hide, typed.hide);
  extend(boundary.show, typed.show);
  TRY(transfer::Hiding(boundary).check(task.repository.worktree));
  TRY(read_flag(arguments, "--profile", boundary.profile, guard::parse_profile));
  TRY(read_limit(arguments, "--timeout", boundary.limits.time, parse_duration));
  TRY(read_limit(arguments, "--memory", boundary.limits.memory, parse_size));
  TRY(read_limit(arguments, "--disk", boundary.limits.disk, parse_size));
  TRY(read_limit(arguments, "--cpus", boundary.limits.cpus, policy::parse_count));
  TRY(read_limit(arguments, "--processes", boundary.limits.processes, policy::parse_count));
  if (arguments.has("--best-effort")) boundary.effort = wire::Effort::kBestEffort;
  return {};
}

Result<> add_equipment(const Arguments& arguments, policy::Policy& policy) {
  for (const auto& names : arguments.all("--allow-registry")) {
    for (const auto& name : contains(names, ",") ? split(names, ',') : Strings{names}) {
      policy.registries.push_back(TRY(policy::parse_package_registry(name)));
    }
  }
  return add_agent(arguments, policy);
}

Result<> add_ownership(const Arguments& arguments, run::Task& task) {
  auto& policy = task.policy;
  for (const auto& glob : arguments.all("--own")) policy.own.push_back(TRY(evidence::normalise_glob(glob)));
  // Any conflict between copies shows when they are applied.
  task.reserves =
      !policy.own.empty() || (task.place != registry::Place::kCopy && !task.machine.is_container());
  if (!arguments.has("--read-only")) {
    TRY(confirm_meant_from_root(arguments, "--own", Typed::kGlobs, task.repository.common_folder));
    if (policy.own.empty()) policy.own = {"**"};
    if (arguments.has("--allow-empty")) task.kind = evidence::LaneKind::kWriteOrNothing;
    return {};
  }
  if (arguments.has("--own")) return fail("a --read-only lane owns nothing; drop --own or --read-only");
  if (policy.boundary.profile == wire::Profile::kCompat) {
    return fail("the compat profile leaves the work tree writable; drop it or --read-only");
  }
  policy.own.clear();
  policy.boundary.profile = wire::Profile::kLocked;
  task.kind = evidence::LaneKind::kReadReview;
  return {};
}

Result<machine::Choice> machine_named(const Arguments& arguments) {
  const auto kind = TRY(machine::parse_kind(arguments.get("--on", arguments.has("--vm") ? "lima" : "local")));
  if (arguments.has("--vm") && kind != machine::Kind::kLima)
    return fail("--vm means --on lima; drop --vm or --on");
  // A variable that a script forgot to set must not pass for a choice of less.
  for (const auto* flag : {"--image", "--runtime", "--context", "--namespace"}) {
    if (arguments.has(flag) && arguments.get(flag).empty())
      return fail(flag, " is empty; give it a value, or leave it out");
  }
  return machine::checked({kind, arguments.get("--image"), arguments.get("--runtime"),
                           arguments.get("--context"), arguments.get("--namespace")});
}

Result<run::Task> task_here(const Arguments& arguments) {
  run::Task task{.folder = TRY(current_folder()), .name = arguments.get("--name")};
  task.repository = TRY(git::find_repository(task.folder));
  task.origin = task.repository.worktree;
  if (arguments.has("--name")) TRY(registry::validate_name(task.name));
  task.machine = TRY(machine_named(arguments));
  if (task.machine.is_container() && arguments.has("--worktree"))
    return fail("a container has a copy of its own; drop --on or --worktree");
  if (task.machine.kind == machine::Kind::kLima && arguments.has("--worktree"))
    return fail("a VM has a copy of its own; drop --vm or --worktree");
  if (arguments.has("--copy") && arguments.has("--worktree"))
    return fail("a lane works in a copy or in a linked work tree; drop --copy or --worktree");
  if (arguments.has("--copy")) task.place = registry::Place::kCopy;
  if (arguments.has("--worktree")) task.place = registry::Place::kWorktree;
  task.place = machine::place_on(task.machine.kind, task.place);

  const auto git = to_lower(arguments.get("--git", "read-only"));
  if (git != "private" && git != "read-only") return fail("--git is '", git, "'; give read-only or private");
  task.private_git = git == "private";
  if (task.private_git && !workspace::traits_of(task.place).is_copy)
    return fail("--git private needs a copy, so that your own git is out of reach; add --copy or --vm");
  if (task.private_git && arguments.has("--read-only"))
    return fail("a --read-only lane has nothing to commit; drop it or --git private");
  return task;
}

}  // namespace

Result<> add_network(const Arguments& arguments, broker::Rules& rules) {
  const auto destinations = arguments.all("--allow-net");
  const auto purposes = arguments.all("--purpose");
  if (destinations.empty() && !purposes.empty()) return fail("--purpose belongs to an --allow-net; add one");
  if (purposes.size() != destinations.size() && purposes.size() != 1) {
    return fail("each --allow-net needs a --purpose, as in: --allow-net ", destinations[0],
                " --purpose 'read the docs'");
  }
  for (std::size_t i = 0; i < destinations.size(); ++i) {
    rules.network.push_back({destinations[i], purposes[purposes.size() == 1 ? 0 : i]});
    TRY(broker::validate(rules.network.back()));
  }
  return {};
}

Result<> add_agent(const Arguments& arguments, policy::Policy& policy) {
  if (arguments.has("--agent")) {
    policy.agent = arguments.get("--agent");
    if (policy.agent.empty()) return fail("--agent needs a preset's name, or a file's path");
    if (policy::is_preset_path(policy.agent)) policy.agent = path_join(TRY(current_folder()), policy.agent);
  }
  if (!arguments.has(broker::kWebToolsFlag)) return {};
  if (policy.agent.empty())
    return fail(broker::kWebToolsFlag, " is about a preset's model; add --agent PRESET");
  policy.web_tools = true;
  return {};
}

Option web_tools_option() {
  return {broker::kWebToolsFlag, "", "With --agent: let its model search and fetch, and so reach any site"};
}

std::vector<Option> task_options() {
  return {
      {"--own", "GLOB", "A path that the lane may change, from the repository's root (default: **)",
       Count::kMany},
      {"--read-only", "", "A review: the work tree cannot be written"},
      {"--allow-empty", "", "Pass even if nothing changes"},
      {"--refusals", "RULING", "What a refused git call does to the verdict: fail (default) or note"},
      {"--copy", "", "Run in a private copy, at the same path; `lane apply` brings the result back"},
      {"--git", "ACCESS", "read-only (default), or on a copy, private: the lane may commit"},
      {"--vm", "", "Run in a disposable VM, on a copy; `lane apply` brings the result back"},
      {"--on", "MACHINE",
       "Run on local (default), or on a copy on lima (as --vm), docker, podman or kubernetes"},
      {"--image", "IMAGE", "With --on: the container image, or the name of the VM image"},
      {"--runtime", "NAME", "The container's runtime, such as runsc; on kubernetes, its RuntimeClass"},
      {"--context", "NAME", "The context of kubectl or docker, or podman's connection"},
      {"--namespace", "NAME", "With --on kubernetes: where the lane's Job goes"},
      {"--containers", "", "With --vm: give the lane a private Docker engine"},
      {"--worktree", "", "Run in a linked work tree of the lane's own, on the new branch lane/NAME"},
      {"--name", "NAME", "The lane's name"},
      {"--brief", "TEXT", "The task, as the agent is told it in $LANE_BRIEF"},
      {"--policy", "FILE", "Read settings from this file; flags add to it"},
      {"--agent", "PRESET", "Set up claude, codex, gemini or opencode, or what a preset file describes"},
      web_tools_option(),
      {"--allow-registry", "NAME", "Let the lane read from your registry: npm, pypi, cargo or go",
       Count::kMany},
      {"--allow-net", "HOST[:PORT]", "Let the lane reach this destination (port 443 unless given)",
       Count::kMany},
      {"--purpose", "TEXT", "Why: one for each --allow-net, or one for all", Count::kMany},
      {"--publish", "[HOST_PORT:]PORT", "Put this port of the lane's on your loopback", Count::kMany},
      {"--detach", "", "Leave it running, on a terminal of its own; see `lane attach` and `lane wait`"},
      {"--profile", "NAME", "locked, standard (default) or compat"},
      {"--read", "PATH", "Let the lane read this too", Count::kMany},
      {"--write", "PATH", "Let the lane write this too", Count::kMany},
      {"--hide", "PATH", "Keep this from the lane; in the work tree it may be a glob", Count::kMany},
      {"--show", "GLOB", "Give this back, although it is hidden", Count::kMany},
      {"--keep", "NAME", "Keep this variable although it looks secret", Count::kMany},
      {"--timeout", "TIME", "End the lane after this long, such as 60m"},
      {"--max-tokens", "N", "Refuse the model's calls once its input and output come to this many tokens"},
      {"--trace", "", "Put every program that the lane starts on record"},
      {"--memory", "SIZE", "Limit its memory, such as 8GiB"},
      {"--cpus", "N", "Limit its processors"},
      {"--processes", "N", "Limit its processes"},
      {"--disk", "SIZE", "Limit its private disk"},
      {"--best-effort", "", "Run even where a protection cannot be applied, and say which"},
  };
}

std::vector<Option> follow_up_options() {
  auto options = task_options();
  std::erase_if(options, [](const Option& option) {
    return !contains(
        " --allow-net --purpose --allow-registry --agent --allow-web-tools --policy --brief --refusals "
        "--timeout --trace --max-tokens --publish --detach ",
        concat(' ', option.name, ' '));
  });
  return options;
}

Result<AskedTask> task_from(const Arguments& arguments, std::optional<run::Task> earlier,
                            const std::optional<policy::Policy>& defaults) {
  AskedTask asked{earlier ? std::move(*earlier) : TRY(task_here(arguments))};
  auto& task = asked.task;
  task.command = arguments.rest;
  auto named = defaults;
  if (arguments.has("--policy")) {
    asked.file = TRY(policy::read_policy_file(arguments.get("--policy"), task.origin));
    named = defaults ? TRY(policy::combined(*defaults, asked.file->policy)) : asked.file->policy;
  }
  if (named) {
    policy::move_paths(named->boundary, task.origin, task.repository.worktree);
    if (earlier) {
      policy::mend(*named, task.policy);
    } else {
      task.policy = std::move(*named);
    }
  }
  task.policy.brief = arguments.get("--brief", task.policy.brief);
  if (arguments.has("--refusals")) {
    const auto ruling = to_lower(arguments.get("--refusals"));
    if (ruling != "note" && ruling != "fail") return fail("--refusals is '", ruling, "'; give fail or note");
    task.refusals_are_notes = ruling == "note";
  }
  if (arguments.has("--trace")) task.trace = run::Task::Trace::kYes;
  if (arguments.has("--max-tokens")) {
    task.max_tokens = parse_number(arguments.get("--max-tokens")).value_or(0);
    if (task.max_tokens == 0) return fail("--max-tokens needs a whole number above 0, such as 500000");
  }
  if (arguments.has("--containers")) task.policy.containers = true;
  extend(task.policy.environment.keep, arguments.all("--keep"));
  TRY(add_boundary(arguments, task));
  TRY(add_network(arguments, task.policy.broker));
  task.publish = arguments.all("--publish");
  for (const auto& text : task.publish) TRY(run::Publication::parse(text));
  TRY(add_equipment(arguments, task.policy));
  if (!earlier) TRY(add_ownership(arguments, task));
  return asked;
}

Result<std::string> policy_base() {
  const auto repository = git::find_repository(".");
  return repository ? repository->worktree : current_folder();
}

Result<policy::Policy> named_policy(const Arguments& arguments) {
  if (!arguments.has("--policy")) return policy::Policy{};
  return TRY(policy::read_policy_file(arguments.get("--policy"), TRY(policy_base()))).policy;
}

}  // namespace lanekeep::cli
