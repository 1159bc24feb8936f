#include "lane/cli/parser.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "common/host/console.hpp"
#include "common/host/interruption.hpp"
#include "common/sys/file.hpp"
#include "common/sys/install.hpp"
#include "lane/cli/commands.hpp"
#include "lane/cli/completion.hpp"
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

void declare(CLI::App& app, const Option& option) {
  if (!option.is_operand() && option.value.empty()) {
    app.add_flag(option.name)->disable_flag_override();
    return;
  }
  auto* declared = app.add_option(option.name)->type_name(option.value);
  if (option.count == Count::kRequired) declared->required();
  if (option.count != Count::kMany) return;
  declared->take_all();
  if (option.is_operand()) declared->expected(0, -1)->allow_extra_args();
}

Error unexpected_word(const Command& command, const std::string& word) {
  const auto help = concat("see `lane ", command.name, " --help`");
  if (!word.starts_with('-')) {
    return {concat("unexpected argument '", word, "'; ",
                   command.rest == Rest::kAfterDashes ? "put -- before the command to run" : help)};
  }
  Strings flags;
  for (const auto& option : command.options) flags.push_back(option.name);
  const auto flag = word.substr(0, word.find('='));
  const auto meant = nearest(flag, flags);
  return {concat("unknown option ", flag, "; ", meant ? concat("did you mean ", *meant, '?') : help)};
}

Result<int> parse_and_run(const Command& command, Strings words) {
  Arguments arguments;
  if (command.rest == Rest::kEverything && !(words.size() == 1 && words[0] == "--help")) {
    arguments.rest = std::move(words);
    return command.run(arguments);
  }
  if (const auto dashes = std::ranges::find(words, "--");
      command.rest == Rest::kAfterDashes && dashes != words.end()) {
    arguments.rest.assign(dashes + 1, words.end());
    words.erase(dashes, words.end());
  }

  CLI::App app;
  app.allow_extras();
  for (const auto& option : command.options) declare(app, option);
  try {
    std::ranges::reverse(words);
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    print(usage::help(manual_of({command}), command.name));
    return 0;
  } catch (const CLI::ParseError& error) {
    return fail(error.what(), "; see `lane ", command.name, " --help`");
  }
  for (const auto& extra : app.remaining()) {
    if (extra != "--") return tl::unexpected(unexpected_word(command, extra));
  }
  if (command.rest == Rest::kAfterDashes && arguments.rest.empty()) {
    return fail("no command to run; give one after --, as in: ", command.example);
  }
  for (const auto& option : command.options) {
    const auto& results = app.get_option(option.name)->results();
    if (results.size() > 1 && option.count != Count::kMany && !option.value.empty()) {
      return fail(option.name, " is given more than once; keep one");
    }
    if (!results.empty()) arguments.given[option.name] = results;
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

int dispatch(const std::vector<Command>& commands, Strings words) {
  const auto status = route(commands, std::move(words));
  if (status) return *status;
  console::say(status.error().message, Tone::kBad);
  const int signal = interruption::ending_signal();
  return signal != 0 && status.error().code == EINTR ? 128 + signal : kOwnFailure;
}

}  // namespace lanekeep::cli
