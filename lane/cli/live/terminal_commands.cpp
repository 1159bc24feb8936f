// lane attach, lane wait, lane shell
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "common/host/console.hpp"
#include "common/host/interruption.hpp"
#include "common/sys/file.hpp"
#include "common/wire/json.hpp"
#include "lane/cli/background.hpp"
#include "lane/cli/commands.hpp"
#include "lane/cli/live/live_commands.hpp"
#include "lane/cli/watching.hpp"
#include "lane/record/record.hpp"
#include "lane/report/record_check.hpp"

namespace lanekeep::cli {
namespace {

// Waits until the lane has ended, and then says and returns what `lane run` would have.
Result<int> await_verdict(const std::string& name, bool as_json) {
  for (const auto registry = TRY(registry::Registry::open()); registry.runner_of(name);) {
    TRY(interruption::check());
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  const auto lane = TRY(TRY(registry::Registry::open()).find(name));
  if (!lane.verdict) return fail(name, " has no verdict: ", lane.note, "; see `lane show ", name, '`');
  TRY(report::check_record(lane));
  const auto manifest = TRY(record::read_manifest(lane.files()));
  TRY(show_event(run::Closing{lane, manifest}));
  if (as_json) print(to_json_text(manifest, 2) + '\n');
  return decoding("manifest", [&] { return manifest.at("exit").get<int>(); });
}

// Returns whether the terminal was let go while the command runs on.
Result<bool> lend_terminal(int connection) {
  for (bool leaving = false;;) {
    std::array waits{pollfd{connection, POLLIN}, pollfd{interruption::fd(), POLLIN}};
    // The lane's process puts the terminal back as it was, unless it is stuck.
    if (::poll(waits.data(), waits.size(), leaving ? 2000 : -1) == 0) return true;
    if (char byte = 0; waits[0].revents != 0)
      return ::read(connection, &byte, 1) == 1 && byte == run::kDetachedByte;
    while (const auto signal = interruption::take()) {
      if (*signal == SIGWINCH) {
        ::send(connection, "w", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
      } else {
        ::shutdown(connection, SHUT_WR);
        leaving = true;
      }
    }
  }
}

Result<int> attach_to_lane(const Arguments& arguments) {
  const auto lane = TRY(find_for_operator(lane_named(arguments)));
  if (lane.state != registry::State::kRunning) return await_verdict(lane.name, false);
  termios modes{};
  if (!has_whole_terminal({}) || ::tcgetpgrp(STDIN_FILENO) != ::getpgrp() ||
      ::tcgetattr(STDIN_FILENO, &modes) != 0) {
    return fail("attaching needs a terminal, in the foreground; in a script, use `lane wait ", lane.name,
                '`');
  }
  console::say(concat("attaching to ", lane.name, "; ", run::kDetachKeys, " detaches"), Tone::kQuiet);
  const auto screen = run::reopen_terminal(STDOUT_FILENO);
  TRY(interruption::watch({SIGWINCH}));
  const auto reply = call_running(lane, {run::control::kAttach}, std::array{STDIN_FILENO, screen.get()});
  if (!reply && reply.error().code != ENOENT) return tl::unexpected(reply.error());
  TRY(interruption::watch());
  TRY(interruption::watch({SIGTSTP}));
  const bool detached = reply && TRY(lend_terminal(reply->connection.get()));
  if (termios now{}; ::tcgetattr(STDIN_FILENO, &now) == 0 && now.c_lflag != modes.c_lflag)
    reset_terminal(STDIN_FILENO, modes);
  if (!detached) return await_verdict(lane.name, false);
  say_how_to_return(lane.name);
  return 0;
}

Result<int> wait_for_lane(const Arguments& arguments) {
  return await_verdict(TRY(find_for_operator(lane_named(arguments))).name, arguments.has("--json"));
}

Result<int> open_shell(const Arguments& arguments) {
  const auto lane = TRY(find_for_operator(lane_named(arguments)));
  wire::Plan plan{.command = arguments.rest};
  Strings request{run::control::kShell};
  request.insert(request.end(), plan.command.begin(), plan.command.end());
  if (plan.command.empty())
    plan.command = {"/bin/sh", "-c", "command -v bash >/dev/null && exec bash; exec sh"};
  if (const auto kind = variable("TERM"); !kind.empty()) plan.environment["TERM"] = kind;
  auto reply = TRY(call_running(lane, request));
  run::Observer nobody;
  const auto outcome = run::relay({std::move(reply.connection), Child(0)}, std::move(plan), nobody);
  if (!outcome && outcome.error().code == EPIPE) return fail(lane.name, " has ended, and the shell with it");
  if (!outcome) return tl::unexpected(outcome.error());
  if (!outcome->reason.empty()) console::say(outcome->reason, Tone::kBad);
  return outcome->status;
}

}  // namespace

Command attach_command() {
  return {.name = "attach",
          .summary = "Connect your terminal to a running lane, until it ends or you press Ctrl-] and d",
          .example = "lane attach fix-parser",
          .options = {kLaneOperand},
          .run = attach_to_lane};
}

Command wait_command() {
  return {.name = "wait",
          .summary = "Wait for a lane's verdict, and exit as `lane run` would have",
          .example = "lane wait fix-parser --json",
          .options = {kLaneOperand, {"--json", "", "Print the manifest"}},
          .run = wait_for_lane};
}

Command shell_command() {
  return {.name = "shell",
          .summary = "Open a shell, or run a command, in a running lane",
          .example = "lane shell fix-parser -- ps ax",
          .options = {kLaneOperand},
          .rest = Rest::kAfterDashes,
          .needs_rest = false,
          .rest_label = "[-- COMMAND [ARGUMENT]...]",
          .run = open_shell};
}

}  // namespace lanekeep::cli
