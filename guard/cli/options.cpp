#include "guard/cli/options.hpp"

#include <algorithm>
#include <array>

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
    Flag{"--read", "PATH", "also show PATH, read-only",
         [](Options& to, Value path) { return add_path(to.boundary.read, path); }},
    Flag{"--write", "PATH", "also let PATH be written",
         [](Options& to, Value path) { return add_path(to.boundary.write, path); }},
    Flag{"--hide", "PATH", "show PATH as empty",
         [](Options& to, Value path) { return add_path(to.boundary.hide, path); }},
    Flag{"--timeout", "TIME", "end the command after TIME, such as 90s or 1h, and exit 124",
         [](Options& to, Value time) { return assign(to.boundary.limits.time, parse_duration(time)); }},
    Flag{"--memory", "SIZE", "limit memory, such as 8GiB",
         [](Options& to, Value size) { return assign(to.boundary.limits.memory, parse_size(size)); }},
    Flag{"--disk", "SIZE", "limit the private HOME, /tmp and /dev/shm",
         [](Options& to, Value size) { return assign(to.boundary.limits.disk, parse_size(size)); }},
    Flag{"--processes", "N", "limit processes and threads",
         [](Options& to, Value count) { return assign(to.boundary.limits.processes, parse_count(count)); }},
    Flag{"--cpus", "N", "limit processors",
         [](Options& to, Value count) { return assign(to.boundary.limits.cpus, parse_count(count)); }},
    Flag{"--best-effort", "", "run even if a protection is missing, and say which",
         [](Options& to, Value) {
           return assign(to.boundary.effort, Result<wire::Effort>(wire::Effort::kBestEffort));
         }},
    Flag{"--contract", "", "print what is enforced: on stderr, or on stdout if there is no command",
         [](Options& to, Value) { return turn_on(to.contract); }},
    Flag{"--json", "", "print the contract as JSON", [](Options& to, Value) { return turn_on(to.json); }},
    Flag{"--version", "", "print the version", [](Options& to, Value) { return turn_on(to.version); }},
    Flag{"--help", "", "print this", [](Options& to, Value) { return turn_on(to.help); }},
};

tl::unexpected<Error> unknown_flag(const std::string& name) {
  Strings names;
  for (const auto& flag : kFlags) names.emplace_back(flag.name);
  const auto meant = nearest(name, names);
  return fail("unknown option ", name, meant ? "; did you mean " + *meant + "?" : "; see lane-guard --help");
}

}  // namespace

Result<Options> parse_options(const Strings& words) {
  Options options;
  auto word = words.begin();
  for (; word != words.end() && word->starts_with('-') && *word != "--"; ++word) {
    const auto equals = word->find('=');
    const auto name = *word == "-h" ? "--help" : word->substr(0, equals);
    const auto* flag = std::ranges::find(kFlags, name, &Flag::name);
    if (flag == kFlags.end()) return unknown_flag(name);
    std::string value;
    if (equals != std::string::npos) {
      if (flag->value.empty()) return fail(name, " takes no value");
      value = word->substr(equals + 1);
    } else if (!flag->value.empty() && word + 1 != words.end() && word[1] != "--") {
      value = *++word;
    }
    if (!flag->value.empty() && value.empty()) return fail(name, " needs a value: ", name, ' ', flag->value);
    if (const auto taken = flag->take(options, value); !taken) return fail(name, ": ", taken.error().message);
  }
  if (word != words.end() && *word == "--") ++word;
  options.command.assign(word, words.end());
  options.contract = options.contract || options.json;
  if (options.command.empty() && !options.contract && !options.help && !options.version) {
    return fail("there is no command to run; try `lane-guard -- make test`");
  }
  return options;
}

std::string usage() {
  constexpr std::size_t kColumn = 18;
  std::string text =
      "Usage: lane-guard [OPTION]... -- COMMAND...\n\n"
      "Runs COMMAND with the current work tree writable, its git folder read-only, a private HOME and no "
      "network.\n"
      "Inside a lane it narrows one command further.\n\n";
  for (const auto& flag : kFlags) {
    auto left = concat("  ", flag.name, ' ', flag.value);
    left.resize(kColumn, ' ');
    text += concat(left, flag.help, '\n');
  }
  return text + "\nIt exits as COMMAND does; 125 for its own failure, 126 and 127 as a shell does.\n";
}

}  // namespace lanekeep::guard
