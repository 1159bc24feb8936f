#include "shim/in_place.hpp"

#include <algorithm>

#include "common/sys/path.hpp"
#include "shim/options.hpp"
#include "shim/quoting.hpp"

namespace lanekeep::shim {
namespace {

constexpr int kNoSuchSetting = 5;

// Each syntax here has only the options that leave the result as it is.
std::optional<ParsedOptions> plainly(const Syntax& syntax, Words words) {
  auto parsed = parse_options(syntax, words);
  const auto doubtful = [](const ParsedOptions::Given& option) { return option.negated || !option.certain; };
  if (!parsed.unlisted.empty() || std::ranges::any_of(parsed.given, doubtful)) return std::nullopt;
  return parsed;
}

std::optional<int> success_if(bool in_place) { return in_place ? std::optional(0) : std::nullopt; }

std::optional<git::Settings> settings_in(const Invocation& call, Lookups& lookups, const std::string& place) {
  const auto listed = lookups.output(call, {"config", "-z", place, "--list"});
  return listed ? std::optional(listed_settings(*listed)) : std::nullopt;
}

// A host's setting that a VM's copy of the repository does without is there under a second name.
std::optional<std::string> stored_value(const git::Settings& settings, const std::string& key) {
  const auto value = git::value_of(settings, key);
  return value ? value : git::value_of(settings, concat(git::kOnHostPrefix, key));
}

std::optional<int> config_in_place(const Invocation& call, Lookups& lookups) {
  auto words = call.arguments();
  const std::string verb = !words.empty() && among("set unset", words[0]) ? words[0] : "";
  const auto parsed = plainly(
      {"local add append replace-all all unset unset-all bool int path t,type=", Parsing::kBeforeOperands},
      words.subspan(verb.empty() ? 0 : 1));
  if (!parsed || call.environment.contains("GIT_CONFIG")) return std::nullopt;
  const bool unsets = verb == "unset" || parsed->surely("unset unset-all") != nullptr;
  const auto& operands = parsed->operands;
  if (operands.size() != (unsets ? 1U : 2U) || !contains(operands[0], ".")) return std::nullopt;
  const auto settings = settings_in(call, lookups, "--local");
  if (!settings) return std::nullopt;
  const auto key = git::canonical_key(operands[0]);
  const auto stored = stored_value(*settings, key);
  if (unsets) return stored ? std::nullopt : std::optional(kNoSuchSetting);
  if (parsed->surely("add append") == nullptr && std::ranges::count(*settings, key, &git::Setting::key) > 1)
    return std::nullopt;
  const bool truth = (parsed->surely("bool") != nullptr || parsed->value("type") == "bool") &&
                     among("true yes on 1 false no off 0", to_lower(operands[1]));
  return success_if(stored == operands[1] ||
                    (truth && stored && git::is_true(stored) == git::is_true(operands[1])));
}

bool is_initialised(const Invocation& call, Lookups& lookups) {
  // Git ignores the name of the first branch in a repository that exists.
  const auto parsed = plainly({"q,quiet b,initial-branch="}, call.arguments());
  if (!parsed || parsed->operands.size() > 1 || !call.git_dir.empty()) return false;
  const auto folder = real_path(path_join(call.folder, parsed->operands.empty() ? "" : parsed->operands[0]));
  if (!folder) return false;
  auto there = call;
  there.globals.insert(there.globals.end(), {"-C", *folder});
  return lookups.output(there, {"rev-parse", "--show-toplevel"}) == *folder + '\n';
}

bool has_lfs(const Invocation& call, Lookups& lookups) {
  const auto parsed = plainly({"l,local f,force skip-repo"}, call.arguments().subspan(1));
  if (!parsed || !parsed->operands.empty()) return false;
  const auto settings = lookups.stored_settings(call);
  return git::value_of(settings, "filter.lfs.clean") && git::value_of(settings, "filter.lfs.smudge");
}

// Whether each submodule that is set up has the address that .gitmodules gives it.
bool has_urls(const Invocation& call, Lookups& lookups) {
  const auto top = lookups.output(call, {"rev-parse", "--show-toplevel"});
  const auto stored = settings_in(call, lookups, "--local");
  if (!top || !stored) return false;
  const auto wanted = settings_in(call, lookups, concat("--file=", trim(*top), "/.gitmodules"));
  return std::ranges::all_of(wanted.value_or(git::Settings{}), [&](const git::Setting& setting) {
    const auto url = git::value_of(*stored, setting.key);
    if (!setting.key.ends_with(".url") || !url || url == setting.value) return true;
    // A relative address is stored as git resolved it.
    const auto given = setting.value.value_or("");
    const auto tail = given.find_first_not_of("./");
    return given.starts_with('.') && tail != std::string::npos && url->ends_with(given.substr(tail));
  });
}

bool has_submodules(const Invocation& call, Lookups& lookups) {
  const auto parsed = plainly({"q,quiet init recursive checkout progress N,no-fetch j,jobs= depth= filter= "
                               "recommend-shallow single-branch"},
                              call.arguments());
  if (!parsed || parsed->operands.empty() || !among("init sync update", parsed->operands[0])) return false;
  const auto& verb = parsed->operands[0];
  Strings status{"submodule", "status", "--"};
  if (parsed->surely("recursive") != nullptr) status.insert(status.end() - 1, "--recursive");
  status.insert(status.end(), parsed->operands.begin() + 1, parsed->operands.end());
  const auto listed = lookups.output(call, status);
  if (!listed || (verb == "sync" && !has_urls(call, lookups))) return false;
  // A line starts with `-` for a submodule that is not set up, and with a space for one at its commit.
  return std::ranges::all_of(split(*listed, '\n'), [&](const std::string& line) {
    if (line[0] == '-') return verb != "init" && parsed->surely("init") == nullptr;
    return line[0] == ' ' || verb != "update";
  });
}

}  // namespace

std::optional<int> setting_in_place(const Invocation& call, Lookups& lookups) {
  if (call.subcommand() == "config") return config_in_place(call, lookups);
  const auto& words = call.command;
  if (words.size() != 4 || words[0] != "remote" || words[1] != "set-url") return std::nullopt;
  const auto settings = settings_in(call, lookups, "--local").value_or(git::Settings{});
  return success_if(git::value_of(settings, concat("remote.", words[2], ".url")) == words[3]);
}

std::optional<int> set_up_in_place(const Invocation& call, Lookups& lookups) {
  const auto name = call.subcommand();
  if (name == "init") return success_if(is_initialised(call, lookups));
  if (name == "submodule") return success_if(has_submodules(call, lookups));
  return success_if(name == "lfs" && call.command.size() > 1 && call.command[1] == "install" &&
                    has_lfs(call, lookups));
}

}  // namespace lanekeep::shim
