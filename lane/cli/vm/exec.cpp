#include "lane/cli/vm/exec.hpp"

#include <fcntl.h>

#include "common/host/console.hpp"
#include "lane/cli/task_options.hpp"
#include "lane/cli/vm/exec_events.hpp"
#include "lane/cli/vm/exec_plan.hpp"
#include "lane/machine/lima/lima.hpp"
#include "lane/run/attempts.hpp"

namespace lanekeep::vm {
namespace {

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
    console::say(
        concat("denied ", to,
               denial.flag.empty() ? "" : concat(": ", denial.reason, "  (to allow: ", denial.flag, ')')),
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
                  {"--env", "NAME[=VALUE]", "Set a variable, or pass one of ours", cli::Count::kMany},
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
