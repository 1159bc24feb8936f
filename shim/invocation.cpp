#include "shim/invocation.hpp"

#include "common/sys/path.hpp"
#include "shim/options.hpp"
#include "shim/quoting.hpp"

namespace lanekeep::shim {
namespace {

// Global options are never bundled or abbreviated.
constexpr std::string_view kGlobalFlags =
    "-p --paginate -P --no-pager --no-replace-objects --no-lazy-fetch --no-optional-locks --no-advice --bare "
    "--literal-pathspecs --no-literal-pathspecs --glob-pathspecs --noglob-pathspecs --icase-pathspecs";
constexpr std::string_view kGlobalsWithValue = "-C -c --shallow-file";
constexpr std::string_view kGlobalsWithEitherValue =
    "--git-dir --work-tree --namespace --config-env --attr-source";
constexpr std::string_view kGlobalsThatExit = "--exec-path --html-path --man-path --info-path";

void read_environment_settings(Invocation& call) {
  if (auto counted = git::counted_settings(call.environment)) {
    call.settings = std::move(*counted);
  } else {
    call.puzzle = counted.error().message;
  }
  if (!read_parameters(variable(call.environment, "GIT_CONFIG_PARAMETERS"), call.settings))
    call.puzzle = "GIT_CONFIG_PARAMETERS is malformed";
  call.environment.erase("GIT_CONFIG_COUNT");
  call.environment.erase("GIT_CONFIG_PARAMETERS");
}

void read_config_env(Invocation& call, const std::string& value) {
  const auto equals = value.rfind('=');
  const auto found = call.environment.find(value.substr(equals + 1));
  if (equals == std::string::npos || found == call.environment.end()) {
    call.puzzle = "--config-env names no variable that is set";
  } else {
    call.settings.push_back({git::canonical_key(value.substr(0, equals)), found->second});
  }
}

void read_valued(Invocation& call, const std::string& name, const std::string& value) {
  if (name == "-c") return call.settings.push_back(setting_from(value));
  if (name == "--config-env") return read_config_env(call, value);
  if (name == "-C") call.folder = path_join(call.folder, value);
  if (name == "--git-dir") call.git_dir = value;
  call.globals.insert(call.globals.end(), {name, value});
}

// Returns how many words it took; 0 when git goes no further than this option.
std::size_t read_global(Invocation& call, Words words) {
  const auto& word = words[0];
  const auto name = word.substr(0, word.find('='));
  const bool attached = name.size() < word.size();
  if (attached && among(kGlobalsWithEitherValue, name)) {
    read_valued(call, name, word.substr(name.size() + 1));
    return 1;
  }
  const bool valued = among(kGlobalsWithValue, word) || among(kGlobalsWithEitherValue, word);
  if (valued && words.size() > 1) {
    read_valued(call, word, words[1]);
    return 2;
  }
  call.globals.push_back(word);
  if (valued || among(kGlobalsThatExit, word) || word.starts_with("--list-cmds=")) return 0;
  if (word == "--bare") {
    call.bare = true;
    if (call.git_dir.empty()) call.git_dir = resolve_path(call.folder).value_or(".");
  } else if (name == "--exec-path") {
    call.exec_path = word.substr(name.size() + 1);
  } else if (!among(kGlobalFlags, word)) {
    call.puzzle = concat(name, " is not a global option that the shim knows");
    call.located = false;
  }
  return 1;
}

}  // namespace

void read_words(Invocation& invocation, Words words) {
  invocation.command.clear();
  while (!words.empty() && words[0].starts_with('-') && !among("-h --help -v --version", words[0])) {
    const auto taken = read_global(invocation, words);
    if (taken == 0) return;
    words = words.subspan(taken);
  }
  invocation.command.assign(words.begin(), words.end());
  if (!words.empty() && words[0].starts_with('-')) {
    invocation.command[0] = among("-h --help", words[0]) ? "help" : "version";
  }
}

Invocation parse_invocation(Words words, Environment environment) {
  Invocation invocation{.environment = std::move(environment)};
  invocation.git_dir = variable(invocation.environment, "GIT_DIR");
  read_environment_settings(invocation);
  read_words(invocation, words);
  return invocation;
}

}  // namespace lanekeep::shim
