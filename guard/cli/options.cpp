#include "guard/cli/options.hpp"

#include <array>

#include "common/sys/arguments.hpp"
#include "common/sys/units.hpp"
#include "guard/profile.hpp"

namespace lanekeep::guard {
namespace {

using Value = const std::string&;

struct Flag {
  std::string_view name;
  std::string_view value;  // Empty for a switch.
  std::string_view help;
  Result<> (*take)(Options&, Value);
};

template <typename Field, typename Parsed>
Result<> assign(Field& field, Result<Parsed> parsed) {
  field = TRY(std::move(parsed));
  return {};
}

Result<> turn_on(bool& field) { return assign(field, Result<bool>(true)); }

Result<> add_path(Strings& paths, Value path) {
  paths.push_back(path);
  return {};
}

Result<std::uint64_t> parse_count(Value text) {
  constexpr std::uint64_t kMost = 1 << 22;  // The kernel's own bound on process ids.
  const auto number = parse_number(text);
  if (!number || *number > kMost) return fail("'", text, "' is not a whole number up to ", kMost);
  return *number;
}

constexpr std::array kFlags{
    Flag{"--profile", "NAME", "locked (only scratch is writable), standard, or compat (nested sandboxes)",
         [](Options& to, Value name) {
           to.profile_given = true;
           return assign(to.boundary.profile, parse_profile(name));
         }},
    Flag{"--read", "PATH", "Also show PATH, read-only",
         [](Options& to, Value path) { return add_path(to.boundary.read, path); }},
    Flag{"--write", "PATH", "Also let PATH be written",
         [](Options& to, Value path) { return add_path(to.boundary.write, path); }},
    Flag{"--hide", "PATH", "Show PATH as empty",
         [](Options& to, Value path) { return add_path(to.boundary.hide, path); }},
    Flag{"--timeout", "TIME", "End the command after TIME, such as 90s or 1h, and exit 124",
         [](Options& to, Value time) { return assign(to.boundary.limits.time, parse_duration(time)); }},
    Flag{"--memory", "SIZE", "Limit memory, such as 8GiB",
         [](Options& to, Value size) { return assign(to.boundary.limits.memory, parse_size(size)); }},
    Flag{"--disk", "SIZE", "Limit the private HOME, /tmp and /dev/shm",
         [](Options& to, Value size) { return assign(to.boundary.limits.disk, parse_size(size)); }},
    Flag{"--processes", "N", "Limit processes and threads",
         [](Options& to, Value count) { return assign(to.boundary.limits.processes, parse_count(count)); }},
    Flag{"--cpus", "N", "Limit processors",
         [](Options& to, Value count) { return assign(to.boundary.limits.cpus, parse_count(count)); }},
    Flag{"--best-effort", "", "Run even if a protection is missing, and say which",
         [](Options& to, Value) {
           return assign(to.boundary.effort, Result<wire::Effort>(wire::Effort::kBestEffort));
         }},
    Flag{"--contract", "", "Print what is enforced: on stderr, or on stdout if there is no command",
         [](Options& to, Value) { return turn_on(to.contract); }},
    Flag{"--json", "", "Print the contract as JSON", [](Options& to, Value) { return turn_on(to.json); }},
};

usage::Form guard_form() {
  usage::Form form{
      .summary =
          "Run COMMAND with the current work tree writable, its git folder read-only, a private HOME and no "
          "network. Inside a lane, narrow one command further",
      .example = "lane-guard --hide .env --timeout 10m -- make test",
      .rest = usage::Rest::kAfterDashes};
  for (const auto& flag : kFlags) {
    form.options.push_back({std::string(flag.name), std::string(flag.value), std::string(flag.help),
                            flag.value == "PATH" ? usage::Count::kMany : usage::Count::kOptional,
                            flag.name == "--profile" ? profile_names() : Strings{}});
  }
  return form;
}

}  // namespace

Result<Options> parse_options(const Strings& words) {
  auto form = guard_form();
  form.options.push_back({.name = "--version"});
  auto arguments = TRY(usage::parse("lane-guard", form, usage::Style::kWrapper, words));
  Options options{.help = arguments.wants_help,
                  .version = arguments.has("--version"),
                  .command = std::move(arguments.rest)};
  for (const auto& flag : kFlags) {
    for (const auto& value : arguments.all(flag.name)) {
      if (const auto taken = flag.take(options, value); !taken)
        return fail(flag.name, ": ", taken.error().message);
    }
  }
  options.contract = options.contract || options.json;
  if (options.command.empty() && !options.contract && !options.help && !options.version) {
    return fail("there is no command to run; try `lane-guard -- make test`");
  }
  return options;
}

usage::Manual manual() {
  return {.program = "lane-guard",
          .summary = "Run a command behind a kernel boundary",
          .description =
              {"The boundary of a lane, as a program of its own: namespaces, mounts, Landlock, seccomp and "
               "limits. It needs no root, setuid bit or daemon.",
               "The system, and the toolchains that PATH leads to, are readable. Your home, your other "
               "repositories and your processes are not there. A protection that cannot be applied stops "
               "the run, unless `--best-effort` is given."},
          .forms = {guard_form()},
          .exit_status = {{"N", "The command's own; 128+N for signal N"},
                          {"124", "The time limit was reached"},
                          {"125", "lane-guard itself failed"},
                          {"126, 127", "The command cannot be run, or was not found"}}};
}

}  // namespace lanekeep::guard
