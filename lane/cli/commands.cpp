#include "lane/cli/commands.hpp"

#include <algorithm>

#include "common/host/console.hpp"
#include "common/host/interruption.hpp"
#include "common/sys/file.hpp"
#include "common/sys/install.hpp"
#include "lane/cli/live/live_commands.hpp"
#include "lane/cli/manual.hpp"
#include "lane/gate/landing.hpp"

namespace lanekeep::cli {
namespace {

bool asks_for_help(std::string_view word) { return word == "--help" || word == "-h" || word == "help"; }

// Where no command's whole name was given: help, or a hint at what was meant.
Result<int> without_command(const std::vector<Command>& commands, Strings words) {
  std::string group;
  if (!words.empty() &&
      std::ranges::any_of(commands, [&](const Command& c) { return c.name.starts_with(words[0] + ' '); })) {
    group = words[0] + ' ';
    words.erase(words.begin());
  }
  const auto help = [&] {
    const auto manual = manual_of(commands);
    return group.empty() ? usage::overview(manual) : usage::help(manual, std::string(trim(group)));
  };
  if (words.empty()) {
    print_error(help());
    return kOwnFailure;
  }
  if (asks_for_help(words[0]) || words[0] == "--version") {
    print(words[0] == "--version" ? concat("lane ", version(), '\n') : help());
    return 0;
  }
  Strings names;
  for (const auto& command : commands) {
    if (command.name.starts_with(group)) names.push_back(split(command.name.substr(group.size()), ' ')[0]);
  }
  const auto meant = nearest(words[0], names);
  return fail(
      "unknown command '", group, words[0], "'; ",
      meant ? concat("did you mean `lane ", group, *meant, "`?") : concat("see `lane ", group, "--help`"));
}

Result<int> parse_and_run(const Command& command, const Strings& words) {
  const auto form = command.form();
  auto arguments = TRY(usage::parse("lane", form, usage::Style::kLenient, words));
  if (arguments.wants_help) {
    print(usage::help(manual_of({command}), command.name));
    return 0;
  }
  TRY(usage::name_operands("lane", form, arguments));
  if (command.rest == Rest::kAfterDashes && command.needs_rest && arguments.rest.empty()) {
    return fail("no command to run; give one after --, as in: ", command.example);
  }
  return command.run(arguments);
}

Result<int> route(const std::vector<Command>& commands, Strings words) {
  if (const auto text = usage::answer(
          words, [] { return manual_of(all_commands()); }, existing_values)) {
    print(*text);
    return 0;
  }
  if (words == Strings{"help", "all"}) {
    print(usage::help(manual_of(commands)));
    return 0;
  }
  if (words.size() > 1 && words[0] == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  for (const auto& command : commands) {
    const auto name = split(command.name, ' ');
    if (words.size() < name.size() || !std::equal(name.begin(), name.end(), words.begin())) continue;
    // Whatever the command is, it must not take a lane that has been committed for one that has not.
    if (const auto settled = gate::settle_commits(); !settled)
      console::say(settled.error().message, Tone::kWarning);
    return parse_and_run(command, Strings(words.begin() + std::ssize(name), words.end()));
  }
  return without_command(commands, std::move(words));
}

}  // namespace

std::vector<Command> all_commands() {
  auto commands = front_door_commands();
  for (const auto make :
       {run_command,         resume_command, attach_command,      wait_command,        shell_command,
        publish_command,     allow_command,  deny_command,        list_command,        status_command,
        timeline_command,    rewind_command, path_command,        show_command,        diff_command,
        log_command,         report_command, apply_command,       undo_command,        redo_command,
        amend_command,       stop_command,   discard_command,     prune_command,       init_command,
        brief_command,       doctor_command, explain_git_command, explain_env_command, explain_net_command,
        explain_path_command}) {
    commands.push_back(make());
  }
  for (const auto make : {gate_commands, approve_commands, image_commands, vm_commands}) {
    for (auto& command : make()) commands.push_back(std::move(command));
  }
  return commands;
}

int dispatch(const std::vector<Command>& commands, Strings words) {
  const auto status = route(commands, std::move(words));
  if (status) return *status;
  console::say(status.error().message, Tone::kBad);
  const int signal = interruption::ending_signal();
  return signal != 0 && status.error().code == EINTR ? 128 + signal : kOwnFailure;
}

}  // namespace lanekeep::cli
