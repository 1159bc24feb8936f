#include "vmctl/provider/lima/exec.hpp"

#include <fcntl.h>

#include <bit>

#include "common/sys/path.hpp"
#include "common/sys/units.hpp"
#include "common/wire/json.hpp"
#include "vmctl/base/console.hpp"
#include "vmctl/provider/lima/fleet.hpp"
#include "vmctl/provider/lima/guest.hpp"
#include "vmctl/relay/relay.hpp"

namespace lanekeep::vm {
namespace {

constexpr std::array kEndingNames{"exited",       "signaled",      "not-started", "time-limit",
                                  "memory-limit", "process-limit", "disk-limit"};

void print_event(const Json& event) { print(to_json_text(event) + '\n'); }

// The command's output as lines of JSON, each sent as soon as it comes.
class EventPrinter final : public run::Observer {
 public:
  void output(std::uint32_t stream, std::string_view bytes) override {
    auto& held = held_[stream];
    held += bytes;
    send(stream, whole_characters(held));
  }

  void finish() {
    for (const auto& [stream, held] : held_) send(stream, held.size());
  }

 private:
  void send(std::uint32_t stream, std::size_t length) {
    if (length == 0) return;
    auto& held = held_[stream];
    print_event(
        {{"event", stream == wire::kErrorStream ? "stderr" : "stdout"}, {"text", held.substr(0, length)}});
    held.erase(0, length);
  }

  std::map<std::uint32_t, std::string> held_;
};

Result<wire::Plan> plan_of(const cli::Arguments& arguments, GuestUser user) {
  const auto host = current_environment();
  wire::Plan plan{.lane = arguments.get("NAME"),
                  .command = arguments.rest,
                  .folder = path_join(kGuestWorkFolder, arguments.get("--workdir")),
                  .private_root = kGuestPrivateRoot,
                  .environment = guest_environment(user, host),
                  .guarded = arguments.has("--guard")};
  plan.worktree = plan.folder;
  if (plan.guarded && user == GuestUser::kRoot)
    return fail("--guard is for the agent's account; drop --root");
  for (const auto& setting : arguments.all("--env")) {
    const auto equals = setting.find('=');
    const auto name = setting.substr(0, equals);
    if (name.empty() || (equals == std::string::npos && !host.contains(name))) {
      return fail("--env '", name, "' names no variable that is set; give NAME=VALUE");
    }
    plan.environment_rules.set[name] =
        equals == std::string::npos ? host.at(name) : setting.substr(equals + 1);
  }
  if (arguments.has("--timeout")) plan.boundary.limits.time = TRY(parse_duration(arguments.get("--timeout")));
  return plan;
}

Result<wire::Outcome> execute(const cli::Arguments& arguments, run::Observer& observer,
                              const run::StreamChoice& streams) {
  const auto user = arguments.has("--root") ? GuestUser::kRoot : GuestUser::kAgent;
  auto plan = TRY(plan_of(arguments, user));
  const auto record = TRY(TRY(Fleet::open()).find_running(arguments.get("NAME")));
  return run::relay(TRY(start_supervisor(record, user)), std::move(plan), observer, streams)
      .map_error([&](Error error) { return explained(record, std::move(error)); });
}

Result<int> exec_with_events(const cli::Arguments& arguments) {
  // Two places that take anything, since streams that end in one place are merged.
  const auto output = TRY(open_file("/dev/null", O_WRONLY));
  const auto errors = TRY(open_file("/dev/zero", O_WRONLY));
  EventPrinter printer;
  const auto outcome = execute(arguments, printer,
                               {.fds = {STDIN_FILENO, output.get(), errors.get()}, .allow_terminal = false});
  printer.finish();
  if (!outcome) {
    print_event({{"event", "error"}, {"message", outcome.error().message}});
    return tl::unexpected(outcome.error());
  }
  print_event({{"event", "exit"},
               {"status", outcome->status},
               {"ending", kEndingNames.at(static_cast<std::size_t>(outcome->ending))},
               {"reason", outcome->reason}});
  return outcome->status;
}

Result<int> exec_in_vm(const cli::Arguments& arguments) {
  if (arguments.has("--json")) return exec_with_events(arguments);
  run::Observer nobody;
  const auto outcome = TRY(execute(arguments, nobody, {.allow_terminal = !arguments.has("--no-tty")}));
  if (!outcome.reason.empty()) console::say(outcome.reason, console::Tone::kWarning);
  return outcome.status;
}

}  // namespace

std::size_t whole_characters(std::string_view bytes) {
  for (std::size_t back = 1; back <= std::min<std::size_t>(3, bytes.size()); ++back) {
    const auto byte = static_cast<unsigned char>(bytes[bytes.size() - back]);
    if ((byte & 0xC0) == 0x80) continue;
    const std::size_t length = std::countl_one(byte);
    return length > back && length <= 4 ? bytes.size() - back : bytes.size();
  }
  return bytes.size();
}

cli::Command exec_command() {
  return {.name = "vm exec",
          .summary = "Run a command in a VM",
          .example = "lane vm exec lane-0123456789ab --workdir project -- make test",
          .options = {{"NAME", "", "The VM", cli::Count::kRequired},
                      {"--workdir", "FOLDER", "Where the command starts (default: /work)"},
                      {"--env", "NAME[=VALUE]", "Set a variable, or pass one of ours", cli::Count::kMany},
                      {"--timeout", "TIME", "End the command after this long, with status 124"},
                      {"--root", "", "Run as the guest's root, and not as the agent"},
                      {"--guard", "", "Run under the scrubber and the guard; FOLDER is the work tree"},
                      {"--no-tty", "", "Use pipes, even on a terminal"},
                      {"--json", "", "Report the output and the ending as lines of JSON"}},
          .rest = cli::Rest::kAfterDashes,
          .run = exec_in_vm};
}

}  // namespace lanekeep::vm
