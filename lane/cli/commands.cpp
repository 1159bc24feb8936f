#include "lane/cli/commands.hpp"

#include <algorithm>

#include "common/host/console.hpp"
#include "common/host/interruption.hpp"
#include "common/sys/file.hpp"
#include "common/sys/install.hpp"
#include "lane/cli/live/live_commands.hpp"
#include "lane/gate/landing.hpp"

namespace lanekeep::cli {
namespace {

// The commands, with what is to be said of `lane` as a whole.
usage::Manual manual_of(const std::vector<Command>& commands) {
  usage::Manual manual{
      .program = "lane",
      .summary = "Run a coding agent where it cannot commit, read a key, stray from its task or call home",
      .description =
          {"A lane is one task given to one agent. `lane run` takes a baseline of the repository, runs the "
           "command behind a boundary, in place, in a private copy or in a disposable VM, and judges what "
           "changed.",
           "In a lane, only the work tree is writable, git refuses all but reads, the environment holds no "
           "credential, and there is no network but the destinations that you name. The verdict is made on "
           "the host, and only you commit.",
           "`lane doctor` checks that this machine can run lanes."},
      .exit_status =
          {{"125", "lane itself failed, or refused to start. For run and resume, else the first of these:"},
           {"3", "The git boundary was crossed, or an attempt was refused"},
           {"1", "A path that the lane does not own was changed"},
           {"124", "The time limit was reached"},
           {"N", "The command's own, if it is not 0"},
           {"2", "Nothing changed (not with --allow-empty or --read-only)"},
           {"0", "Pass"}},
      .environment = {{"LANEKEEP_HOME",
                       "Where lanes, records and approvals are kept. Default: $XDG_STATE_HOME/lanekeep, "
                       "else ~/.local/state/lanekeep."},
                      {"LANEKEEP_CACHE",
                       "Where images are kept. Default: $XDG_CACHE_HOME/lanekeep, else ~/.cache/lanekeep."},
                      {"LANEKEEP_IMAGE", "The image that VMs boot. Default: default."},
                      {"LANEKEEP_VM_*", "The sizes and limits of VMs. The manual lists them."},
                      {"LANEKEEP_KEY_PASSWORD",
                       "The password of an encrypted key for `lane commit --attest`."},
                      {"NO_COLOR", "If set, nothing is coloured."}},
      .files = {
          {"libexec/lanekeep/git",
           "The shim: a lane's git. It passes reads to the real git, and refuses all else "
           "with exit status 86."},
          {"libexec/lanekeep/lane-guest",
           "A lane's supervisor, in place and in a VM. Only `lane` starts it."},
          {"libexec/lanekeep/lane-broker", "A lane's only way out. Only `lane` starts it."},
          {"libexec/lanekeep/lane-signer", "Signs proofs, and checks them. Only `lane` starts it."},
          {"libexec/lanekeep/lane-qemu", "Stands between Lima and QEMU, to seal a VM. Only Lima starts it."},
          {"share/lanekeep/",
           "Agents' presets, the policy's schema, the image's recipe and the AppArmor profile."}}};
  for (const auto& command : commands) manual.forms.push_back(command.form());
  return manual;
}

bool asks_for_help(std::string_view word) { return word == "--help" || word == "-h" || word == "help"; }

// Where no command's whole name was given: help, or a hint at what was meant.
Result<int> without_command(const std::vector<Command>& commands, Strings words) {
  std::string group;
  if (!words.empty() &&
      std::ranges::any_of(commands, [&](const Command& c) { return c.name.starts_with(words[0] + ' '); })) {
    group = words[0] + ' ';
    words.erase(words.begin());
  }
  if (words.empty()) {
    print_error(usage::help(manual_of(commands), std::string(trim(group))));
    return kOwnFailure;
  }
  if (asks_for_help(words[0]) || words[0] == "--version") {
    print(words[0] == "--version" ? concat("lane ", version(), '\n')
                                  : usage::help(manual_of(commands), std::string(trim(group))));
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
