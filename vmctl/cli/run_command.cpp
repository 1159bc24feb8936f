// lane run
#include "common/sys/path.hpp"
#include "common/wire/json.hpp"
#include "vmctl/base/console.hpp"
#include "vmctl/base/interruption.hpp"
#include "vmctl/cli/lane_commands.hpp"
#include "vmctl/cli/task_options.hpp"
#include "vmctl/provider/lima/lima.hpp"
#include "vmctl/provider/local/local.hpp"
#include "vmctl/run/run.hpp"

namespace lanekeep::cli {
namespace {

// The guard would find the same, but only after a lane had been set up and announced.
bool is_missing_on_host(const run::Task& task) {
  if (task.place != registry::Place::kInPlace || task.policy.environment.set.contains("PATH")) return false;
  const auto& name = task.command.front();
  if (contains(name, "/")) return !is_within(name, "/lane") && !path_exists(name);
  return !name.starts_with("lane-") && !find_program(name, variable("PATH") + ":/usr/bin:/bin");
}

Result<std::unique_ptr<provider::Provider>> provider_for(const run::Task& task) {
  vm::reap_at_start();
  if (task.place != registry::Place::kVm) return provider::make_local_provider();
  TRY(vm::check_ready({.boundary = task.policy.boundary}));
  return provider::make_lima_provider();
}

Result<run::Ended> start_and_finish(const Arguments& arguments, std::string& conflict) {
  auto [task, file] = TRY(task_from(arguments));
  if (arguments.has("--run-dir")) task.run_folder = TRY(resolve_path(arguments.get("--run-dir")));
  if (arguments.has("--json")) task.streams.fds[1] = STDERR_FILENO;
  if (is_missing_on_host(task)) {
    console::say(
        concat(task.command.front(), ": command not found; check its spelling, or put its folder on PATH"),
        console::Tone::kBad);
    return run::Ended{127};
  }
  const auto provider = TRY(provider_for(task));
  auto registry = TRY(registry::Registry::open());
  if (file) TRY(policy::require_approval(registry, *file));
  TRY(interruption::watch());
  return run::run_lane(registry, TRY(run::admit(registry, task, conflict)), task, *provider);
}

Result<int> run_a_lane(const Arguments& arguments) {
  std::string conflict;
  auto ended = start_and_finish(arguments, conflict);
  if (arguments.has("--json")) {
    Json failure{{"status", 400},
                 {"error", ended ? "the command could not be started" : ended.error().message}};
    if (!conflict.empty()) {
      failure = {{"status", 409},
                 {"error", "owned_paths conflict"},
                 {"conflicting_lane_id", conflict},
                 {"message", ended.error().message}};
    }
    print((ended && !ended->manifest.empty() ? ended->manifest : to_json_text(failure)) + '\n');
  }
  return TRY(std::move(ended)).exit_status;
}

}  // namespace

Command run_command() {
  auto options = task_options();
  options.push_back({"--run-dir", "DIR", "Write the run's record here"});
  options.push_back({"--json", "", "Print the manifest on stdout; the command's own stdout goes to stderr"});
  return {.name = "run",
          .summary = "Run a command in a lane, and judge what it changed",
          .example = "lane run --own 'src/parser/**' -- my-agent \"fix the parser\"",
          .options = std::move(options),
          .rest = Rest::kAfterDashes,
          .run = run_a_lane};
}

}  // namespace lanekeep::cli
