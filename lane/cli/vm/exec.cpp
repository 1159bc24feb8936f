#include "lane/cli/vm/exec.hpp"

#include <fcntl.h>

#include <algorithm>
#include <map>

#include "common/host/console.hpp"
#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "common/sys/units.hpp"
#include "common/wire/frame.hpp"
#include "common/wire/json.hpp"
#include "envscrub/scrub.hpp"
#include "lane/agents/equip.hpp"
#include "lane/cli/task_options.hpp"
#include "lane/machine/lima/guest_plan.hpp"
#include "lane/machine/lima/lima.hpp"
#include "lane/run/attempts.hpp"
#include "lane/run/run.hpp"
#include "lane/run/run_result.hpp"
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

// Checks the policy's approval and resolves its keys, as `lane run` does. Nothing runs in the guest yet.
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

void print_event(const Json& event) { print(to_json_text(event) + '\n'); }

// What --json prints: one object a line, each as soon as it is known.
class EventPrinter {
 public:
  // Prints output, a git call that the shim refused, or an event of the broker's.
  void take(const run::Event& event);
  // The rest of the output, then the last line.
  void finish(const Result<wire::Outcome>& outcome);

 private:
  void send(std::uint32_t stream, std::size_t length);

  std::map<std::uint32_t, std::string> held_;
};

void EventPrinter::take(const run::Event& event) {
  if (const auto* output = std::get_if<run::Output>(&event)) {
    auto& held = held_[output->stream];
    held += output->bytes;
    send(output->stream, whole_characters(held));
  }
  if (const auto* seen = std::get_if<record::Event>(&event)) {
    auto fields = record::encode(*seen);
    Json line{{"event", fields.at("type")}};
    fields.erase("type");
    line.update(fields);
    print_event(line);
  }
}

void EventPrinter::finish(const Result<wire::Outcome>& outcome) {
  for (const auto& [stream, held] : held_) send(stream, held.size());
  if (!outcome) return print_event({{"event", "error"}, {"message", outcome.error().message}});
  print_event({{"event", "exit"},
               {"status", outcome->status},
               {"ending", run::ending_name(outcome->ending)},
               {"reason", outcome->reason}});
}

void EventPrinter::send(std::uint32_t stream, std::size_t length) {
  if (length == 0) return;
  auto& held = held_[stream];
  print_event(
      {{"event", stream == wire::kErrorStream ? "stderr" : "stdout"}, {"text", held.substr(0, length)}});
  held.erase(0, length);
}

Result<wire::Outcome> execute(const cli::Arguments& arguments, const run::StreamChoice& streams,
                              const run::Listener& listener) {
  auto exec = TRY(prepare_exec(arguments, streams));
  const auto user = arguments.has("--root") ? GuestUser::kRoot : GuestUser::kAgent;
  const auto machine = TRY(machine::running_vm(arguments.get("NAME"), user, console::tell));
  auto outcome = TRY(exec.await(*machine, listener).outcome);
  TRY(machine->destroy());
  return outcome;
}

Result<int> exec_with_events(const cli::Arguments& arguments) {
  // Two places that take anything, since streams that end in one place are merged.
  const auto output = TRY(open_file("/dev/null", O_WRONLY));
  const auto errors = TRY(open_file("/dev/zero", O_WRONLY));
  EventPrinter printer;
  const auto outcome =
      execute(arguments, {.fds = {STDIN_FILENO, output.get(), errors.get()}, .allow_terminal = false},
              [&](const run::Event& event) -> Result<> {
                printer.take(event);
                return {};
              });
  printer.finish(outcome);
  return outcome.map([](const wire::Outcome& ended) { return ended.status; });
}

Result<int> exec_in_vm(const cli::Arguments& arguments) {
  if (arguments.has("--json")) return exec_with_events(arguments);
  // No record is kept, so what the broker denies is only told.
  run::Attempts attempts;
  const auto outcome = execute(arguments, {.allow_terminal = !arguments.has("--no-tty")},
                               [&](const run::Event& event) -> Result<> {
                                 const auto* seen = std::get_if<record::Event>(&event);
                                 if (seen != nullptr) attempts.add(*seen);
                                 if (const auto* stopped = std::get_if<record::BrokerStopped>(seen))
                                   console::say("the broker stopped: " + stopped->reason, Tone::kWarning);
                                 return {};
                               });
  for (const auto& [to, denial] : attempts.denied) {
    console::say(concat("denied ", to, denial.reason.empty() ? "" : ": " + denial.reason,
                        denial.flag.empty() ? "" : concat("  (to allow: ", denial.flag, ')')),
                 Tone::kWarning);
  }
  if (outcome && !outcome->reason.empty()) console::say(outcome->reason, Tone::kWarning);
  return TRY(outcome).status;
}

}  // namespace

cli::Command exec_command() {
  return {
      .name = "vm exec",
      .summary = "Run a command in a VM",
      .example = "lane vm exec lane-0123456789ab --workdir project -- make test",
      .options = {{"NAME", "", "The VM", cli::Count::kRequired},
                  {"--workdir", "FOLDER", "Where the command starts (default: /work)"},
                  {"--env", "NAME[=VALUE]", "Set a variable, or pass on one of yours", cli::Count::kMany},
                  {"--timeout", "TIME", "End the command after this long, with status 124"},
                  {"--root", "", "Run as the guest's root, and not as the agent"},
                  {"--guard", "", "Run under the scrubber, the shim and the guard; the next six imply it"},
                  {"--worktree", "FOLDER", "The work tree to guard (default: the --workdir)"},
                  {"--policy", "FILE", "Take the network, keys, variables and limits from this policy"},
                  {"--agent", "PRESET", "Set up an agent program and its key, as `lane run` does"},
                  cli::web_tools_option(),
                  {"--containers", "", "Give the command a private Docker engine"},
                  {"--env-prefix", "PREFIX",
                   "Pass each variable PREFIXNAME as NAME, if the scrubber keeps it"},
                  {"--no-tty", "", "Use pipes, even on a terminal"},
                  {"--json", "", "Report the output and the ending as lines of JSON"}},
      .rest = cli::Rest::kAfterDashes,
      .run = exec_in_vm};
}

}  // namespace lanekeep::vm
