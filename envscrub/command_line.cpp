#include "envscrub/command_line.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "common/sys/arguments.hpp"
#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/output.hpp"
#include "common/sys/quote.hpp"
#include "envscrub/redactor.hpp"
#include "envscrub/scrub.hpp"

namespace lanekeep::envscrub {
namespace {

constexpr int kOwnFailure = 125;
constexpr int kCannotRun = 126;
constexpr int kNotFound = 127;

usage::Manual manual() {
  using usage::Count;
  return {
      .program = "lane-envscrub",
      .summary = "Keep credentials out of a command's environment, and out of its output",
      .description =
          {"Drops each variable that is a credential by its name or by the shape of its value, and each "
           "that redirects git or injects code. Git is kept from the user's settings and from prompting.",
           "Redaction catches accidents. It does not stop a program that means to leak a key."},
      .forms =
          {{.summary = "Run COMMAND with no credential in its environment",
            .example = "lane-envscrub --keep NPM_TOKEN -- npm ci",
            .options =
                {{"--keep", "NAME", "Keep a variable that a rule would drop; NAME may hold *", Count::kMany},
                 {"--drop", "NAME", "Drop one more; NAME may hold *", Count::kMany},
                 {"--explain", "",
                  "List what is dropped and why, never a value: on stderr, or on stdout with no COMMAND"}},
            .rest = usage::Rest::kAfterDashes},
           {.name = "redact",
            .summary = "Copy stdin to stdout, with secrets masked",
            .example = "make test 2>&1 | lane-envscrub redact --pattern 'ACME-[0-9]{8}' >test.log",
            .options = {{"--pattern", "RE2", "Also mask what this matches", Count::kMany},
                        {"--value-from", "NAME",
                         "Also mask this variable's value, and its base64, URL and JSON encodings",
                         Count::kMany}}}},
      .exit_status = {{"N", "The command's own"},
                      {"125", "lane-envscrub itself failed"},
                      {"126, 127", "The command cannot be run, or was not found"}}};
}

Result<Strings> variable_names(const usage::Arguments& arguments, std::string_view flag) {
  auto names = arguments.all(flag);
  for (const auto& name : names) {
    if (contains(name, "=")) return fail(flag, " takes a variable's name; leave out the value");
  }
  return names;
}

// One folder serves all of a user's runs, for as long as it is theirs and empty: nothing stays behind to
// remove a new one.
std::string empty_folder() {
  const auto temp = variable("TMPDIR");
  auto path = concat(temp.starts_with('/') ? temp : "/tmp", "/lanekeep-empty-", ::geteuid());
  struct stat status {};
  if (::lstat(path.c_str(), &status) != 0) {
    if (::mkdir(path.c_str(), 0500) == 0) return path;
  } else if (S_ISDIR(status.st_mode) && status.st_uid == ::geteuid() && (status.st_mode & 077) == 0) {
    if (const auto names = list_folder(path); names && names->empty()) return path;
  }
  path += "-XXXXXX";
  return ::mkdtemp(path.data()) != nullptr ? path : fixed_variables().at("GH_CONFIG_DIR");
}

std::string explanation(const Environment& environment, const wire::EnvironmentRules& rules) {
  std::string text;
  for (const auto& [name, value] : environment) {
    const auto ruling = rule_on(name, value, rules);
    if (!ruling.kept || !rule_on(name, value, {}).kept) {
      text += printable(concat(ruling.kept ? "keep " : "drop ", name, ": ", ruling.reason)) + '\n';
    }
  }
  for (const auto& fixed : fixed_variables()) {
    text += concat("set  ", fixed.first, ": keeps git and gh from the user's files and from prompting\n");
  }
  return text;
}

Result<int> run_scrubbed(const usage::Arguments& arguments) {
  wire::EnvironmentRules rules;
  rules.keep = TRY(variable_names(arguments, "--keep"));
  rules.drop = TRY(variable_names(arguments, "--drop"));
  const bool explain = arguments.has("--explain");
  const auto& command = arguments.rest;
  const auto environment = current_environment();
  if (explain) (command.empty() ? print : print_error)(explanation(environment, rules));
  if (command.empty() && explain) return 0;
  if (command.empty()) return fail("no command was given; try `lane-envscrub -- COMMAND...`");

  rules.set["GH_CONFIG_DIR"] = empty_folder();
  const auto assignments = to_assignments(scrub(environment, rules));
  auto pointers = to_pointers(assignments);
  environ = pointers.data();
  ::execvp(command[0].c_str(), to_pointers(command).data());
  const auto error = fail_errno("cannot run ", command[0]).value();
  environ = nullptr;
  print_error(concat("lane-envscrub: ", printable(error.message), '\n'));
  return error.code == ENOENT ? kNotFound : kCannotRun;
}

Result<int> run_redactor(const usage::Arguments& arguments) {
  RedactionRules rules{.patterns = arguments.all("--pattern")};
  if (!arguments.rest.empty()) return fail("redact reads only stdin; try `lane-envscrub redact < FILE`");
  for (const auto& name : TRY(variable_names(arguments, "--value-from"))) {
    rules.values.push_back(variable(name.c_str()));
    if (trim(rules.values.back()).empty())
      return fail("--value-from ", name, ": it is unset or empty; export it first");
  }
  auto redactor = TRY(Redactor::make(rules));
  std::string in(std::size_t{64} << 10, '\0');
  std::string out;
  for (;; out.clear()) {
    const auto count = ::read(STDIN_FILENO, in.data(), in.size());
    if (count < 0 && errno != EINTR) return fail_errno("cannot read stdin");
    if (count > 0) redactor.feed({in.data(), static_cast<std::size_t>(count)}, out);
    if (count == 0) redactor.finish(out);
    print(out);
    if (count == 0 || !output_is_wanted()) return 0;
  }
}

Result<int> run_words(const Strings& words) {
  const bool redacting = !words.empty() && words[0] == "redact";
  const Strings rest(words.begin() + (redacting ? 1 : 0), words.end());
  if (const auto text =
          usage::answer(!rest.empty() && rest[0] == "--version" ? Strings{rest[0]} : words, manual)) {
    print(*text);
    return 0;
  }
  const auto described = manual();
  const auto& form = *described.find(redacting ? "redact" : "");
  const auto arguments = TRY(usage::parse(described.program, form, usage::Style::kWrapper, rest));
  if (arguments.wants_help) {
    print(usage::help(described, form.name));
    return 0;
  }
  return redacting ? run_redactor(arguments) : run_scrubbed(arguments);
}

}  // namespace

int run(const Strings& words) {
  const auto status = run_words(words);
  if (!status) print_error(concat("lane-envscrub: ", printable(status.error().message), '\n'));
  return exit_status_after_output("lane-envscrub", status.value_or(kOwnFailure), kOwnFailure);
}

}  // namespace lanekeep::envscrub
