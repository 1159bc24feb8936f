#include "lane/cli/vm/exec_plan.hpp"

#include <algorithm>

#include "common/sys/path.hpp"
#include "common/sys/units.hpp"
#include "envscrub/scrub.hpp"
#include "lane/agents/equip.hpp"
#include "lane/cli/task_options.hpp"
#include "lane/machine/lima/guest_plan.hpp"
#include "vmctl/guest.hpp"

namespace lanekeep::vm {
namespace {

constexpr std::array kGuardedFlags{
    "--guard", "--policy", "--agent", "--worktree", "--env-prefix", "--containers", broker::kWebToolsFlag};

// These need a lane: its verdict, its prepared tree or its approvals. Passed over, they would seem to hold.
Result<> check_needs_no_lane(const policy::Policy& policy) {
  const auto refuse = [](std::string_view what, std::string_view instead) {
    return fail("`lane vm exec` runs one command and no lane, so it cannot honour the policy's ", what,
                "; take that out and ", instead, ", or use `lane run --vm`");
  };
  if (!policy.own.empty() && policy.own != Strings{"**"})
    return refuse("`own`", "check the result with lane-evidence");
  // Its nested namespaces are a way to replace .git, which the operator's next, unguarded git would obey.
  if (policy.boundary.profile == wire::Profile::kCompat)
    return refuse("compat profile", "use the standard one");
  if (!policy.setup.empty()) return refuse("`setup`", "run those commands first");
  if (!policy.carry.empty()) return refuse("`carry`", "copy those paths in");
  for (const auto& secret : policy.broker.secrets) {
    if (!secret.commands.empty())
      return refuse("on-demand secret " + secret.name, "run its commands yourself");
  }
  return {};
}

// A policy's relative paths, and the user's git and registry settings, are those of the current folder.
Result<run::Task> task_of(const cli::Arguments& arguments) {
  const auto here = TRY(current_folder());
  run::Task task{.folder = here, .command = arguments.rest};
  task.repository =
      git::find_repository(here).value_or(git::Repository{here, here + "/.git", here + "/.git"});
  task.origin = task.repository.worktree;
  std::optional<policy::PolicyFile> file;
  if (arguments.has("--policy")) {
    file = TRY(policy::read_policy_file(arguments.get("--policy"), task.origin));
    task.policy = file->policy;
    TRY(check_needs_no_lane(task.policy));
    TRY(check_fits_a_vm({.boundary = task.policy.boundary}));
  }
  task.policy.own = {"**"};
  if (arguments.has("--containers")) task.policy.containers = true;
  TRY(cli::add_agent(arguments, task.policy));
  if (arguments.has("--timeout"))
    task.policy.boundary.limits.time = TRY(parse_duration(arguments.get("--timeout")));
  if (!file && task.policy.agent.empty()) return task;
  auto registry = TRY(registry::Registry::open());
  if (file) TRY(policy::require_approval(registry, *file));
  TRY(agents::equip(registry, task));
  return task;
}

// Scrubbed here, so that no credential reaches the guest at all.
Environment offered(const std::string& prefix, const Environment& host, const wire::EnvironmentRules& rules,
                    const Strings& withheld) {
  Environment variables;
  for (const auto& [whole, value] : host) {
    if (!whole.starts_with(prefix) || whole == prefix) continue;
    const auto name = whole.substr(prefix.size());
    if (std::ranges::count(withheld, whole) + std::ranges::count(withheld, name) > 0) continue;
    if (envscrub::rule_on(name, value, rules).kept) variables[name] = value;
  }
  return variables;
}

Result<run::Run> guarded_run(const cli::Arguments& arguments, const Environment& host,
                             const run::StreamChoice& streams) {
  auto task = TRY(task_of(arguments));
  task.streams = streams;
  auto exec = TRY(run::Run::prepare(task));
  const auto tree = path_join(kGuestWorkFolder, arguments.get("--worktree", arguments.get("--workdir")));
  auto& plan = exec.plan();
  plan = plan_for_guest(std::move(plan), tree, {});
  plan.containers = task.policy.containers;
  // No transfer of ours kept the hidden paths out of this tree, so the guard must hide them.
  plan.boundary = task.policy.boundary;
  policy::move_paths(plan.boundary, task.origin, tree);
  std::erase_if(plan.boundary.hide, [&](const std::string& path) { return !is_within(path, tree); });
  if (plan.containers && !plan.boundary.hide.empty()) {
    return fail(
        "cannot hide ", plan.boundary.hide.front(), " from containers, which could rename it for a ",
        "later command to read; keep it out of the VM and out of `files.hide`, or use `lane run --vm`");
  }
  if (arguments.has("--env-prefix")) {
    const auto prefix = arguments.get("--env-prefix");
    if (prefix.empty()) return fail("--env-prefix is empty, which would pass all of your variables");
    for (auto& [name, value] : offered(prefix, host, plan.environment_rules, exec.withheld_variables()))
      plan.environment[name] = std::move(value);
  }
  return exec;
}

Result<run::Run> plain_run(const cli::Arguments& arguments, const Environment& host,
                           const run::StreamChoice& streams) {
  const auto user = arguments.has("--root") ? GuestUser::kRoot : GuestUser::kAgent;
  wire::Plan plan{.environment = guest_environment(user, host)};
  if (arguments.has("--timeout")) plan.boundary.limits.time = TRY(parse_duration(arguments.get("--timeout")));
  return run::Run::unguarded(std::move(plan), streams);
}

}  // namespace

Result<run::Run> prepare_exec(const cli::Arguments& arguments, const run::StreamChoice& streams) {
  const auto host = current_environment();
  const auto* guard =
      std::ranges::find_if(kGuardedFlags, [&](const char* flag) { return arguments.has(flag); });
  const bool guarded = guard != kGuardedFlags.end();
  if (guarded && arguments.has("--root")) return fail(*guard, " is for the agent's account; drop --root");

  auto exec = TRY(guarded ? guarded_run(arguments, host, streams) : plain_run(arguments, host, streams));
  auto& plan = exec.plan();
  plan.lane = arguments.get("NAME");
  plan.command = arguments.rest;
  plan.folder = path_join(kGuestWorkFolder, arguments.get("--workdir", arguments.get("--worktree")));
  for (const auto& setting : arguments.all("--env")) {
    const auto equals = setting.find('=');
    const auto name = setting.substr(0, equals);
    if (name.empty() || (equals == std::string::npos && !host.contains(name))) {
      return fail("--env '", name, "' names no variable that is set; give NAME=VALUE");
    }
    plan.environment_rules.set[name] =
        equals == std::string::npos ? host.at(name) : setting.substr(equals + 1);
  }
  return exec;
}

}  // namespace lanekeep::vm
