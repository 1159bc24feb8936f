#include "lane/cli/vm/exec.hpp"

#include <fcntl.h>

#include "common/host/console.hpp"
#include "common/wire/json.hpp"
#include "lane/cli/task_options.hpp"
#include "lane/cli/vm/exec_events.hpp"
#include "lane/cli/vm/exec_plan.hpp"
#include "lane/relay/relay.hpp"
#include "lane/run/attempts.hpp"
#include "vmctl/fleet.hpp"
#include "vmctl/git_pin.hpp"
#include "vmctl/guest.hpp"
#include "vmctl/post_mortem.hpp"

namespace lanekeep::vm {
namespace {

// Stands between the command and its broker. No record is kept, so what it sees is only told.
class ExecObserver final : public run::Observer {
 public:
  // Either may be null.
  ExecObserver(broker::Broker* broker, EventPrinter* printer) : broker_(broker), printer_(printer) {}

  void output(std::uint32_t stream, std::string_view bytes) override {
    if (printer_ != nullptr) printer_->output(stream, bytes);
  }

  void refusal(std::string_view line) override {
    if (printer_ == nullptr) return;
    const auto call = line.size() <= wire::kLongestRefusal ? wire::decode_refusal(line) : fail("too long");
    EventPrinter::attempt("git_refusal", call ? run::encode(*call) : Json{{"malformed", true}});
  }

  void connection(UniqueFd socket, std::uint16_t port) override {
    if (broker_ != nullptr) (void)broker_->serve_connection(std::move(socket), port);
  }

  [[nodiscard]] int watched_fd() const override { return broker_ != nullptr ? broker_->event_fd() : -1; }
  void attend(run::HostStreams& /*streams*/) override { tell(broker_->take_events()); }

  void finish() {
    if (broker_ != nullptr) tell(broker_->close());
    for (const auto& [to, denial] : attempts_.denied) {
      console::say(
          concat("denied ", to,
                 denial.flag.empty() ? "" : concat(": ", denial.reason, "  (to allow: ", denial.flag, ')')),
          console::Tone::kWarning);
    }
  }

 private:
  void tell(std::vector<Json> events) {
    for (auto& event : events) {
      const std::string type = event.value("type", "");
      event.erase("type");
      if (printer_ != nullptr) {
        EventPrinter::attempt(type, event);
      } else if (type == "connection" && !event.value("allowed", false) && event.contains("to")) {
        attempts_.add_denial(event);
      } else if (type == "broker_stopped") {
        console::say("the broker stopped: " + event.value("reason", ""), console::Tone::kWarning);
      }
    }
  }

  broker::Broker* broker_;
  EventPrinter* printer_;
  run::Attempts attempts_;
};

Result<wire::Outcome> execute(const cli::Arguments& arguments, EventPrinter* printer,
                              const run::StreamChoice& streams) {
  auto exec = TRY(plan_exec(arguments));
  const auto entry = TRY(TRY(Fleet::open()).find_running(arguments.get("NAME")));
  std::optional<GitPin> pin;
  if (exec.plan.containers) pin = TRY(GitPin::hold(entry, exec.plan.worktree));
  auto supervisor =
      TRY(start_supervisor(entry, arguments.has("--root") ? GuestUser::kRoot : GuestUser::kAgent));
  ExecObserver observer(exec.broker.get(), printer);
  auto outcome = run::relay(std::move(supervisor), std::move(exec.plan), observer, streams);
  observer.finish();
  if (pin && outcome) TRY(pin->release());
  return outcome.map_error([&](Error error) { return explained(entry, std::move(error)); });
}

Result<int> exec_with_events(const cli::Arguments& arguments) {
  // Two places that take anything, since streams that end in one place are merged.
  const auto output = TRY(open_file("/dev/null", O_WRONLY));
  const auto errors = TRY(open_file("/dev/zero", O_WRONLY));
  EventPrinter printer;
  const auto outcome = execute(arguments, &printer,
                               {.fds = {STDIN_FILENO, output.get(), errors.get()}, .allow_terminal = false});
  printer.finish(outcome);
  return outcome.map([](const wire::Outcome& ended) { return ended.status; });
}

Result<int> exec_in_vm(const cli::Arguments& arguments) {
  if (arguments.has("--json")) return exec_with_events(arguments);
  const auto outcome = TRY(execute(arguments, nullptr, {.allow_terminal = !arguments.has("--no-tty")}));
  if (!outcome.reason.empty()) console::say(outcome.reason, console::Tone::kWarning);
  return outcome.status;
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
