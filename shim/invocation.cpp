#include "shim/invocation.hpp"

#include "common/sys/path.hpp"
#include "shim/options.hpp"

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

constexpr std::string_view kSpaces = " \t\n\r";

git::Setting setting_from(std::string_view assignment) {
  const auto equals = assignment.find('=');
  git::Setting setting{git::canonical_key(assignment.substr(0, equals))};
  if (equals != std::string_view::npos) setting.value = assignment.substr(equals + 1);
  return setting;
}

// One word in the only quoting that git writes and reads here: 'it'\''s'.
std::optional<std::string> take_quoted(std::string_view& text) {
  std::string word;
  while (text.starts_with('\'')) {
    const auto end = text.find('\'', 1);
    if (end == std::string_view::npos) break;
    word += text.substr(1, end - 1);
    text.remove_prefix(end + 1);
    if (!text.starts_with("\\''") && !text.starts_with("\\!'")) return word;
    word += text[1];
    text.remove_prefix(2);
  }
  return std::nullopt;
}

// Each is 'key=value', 'key'='value', or 'key'= for a key alone.
bool read_parameters(std::string_view text, git::Settings& settings) {
  for (text = trim(text); !text.empty(); text = trim(text)) {
    const auto key = take_quoted(text);
    if (!key) return false;
    if (text.starts_with('=')) {
      text.remove_prefix(1);
      auto& setting = settings.emplace_back(git::Setting{git::canonical_key(*key)});
      if (text.starts_with('\'')) setting.value = take_quoted(text);
    } else {
      settings.push_back(setting_from(*key));
    }
    if (!text.empty() && !contains(kSpaces, text.substr(0, 1))) return false;
  }
  return true;
}

std::optional<std::string> take_variable(Environment& environment, const std::string& name) {
  auto node = environment.extract(name);
  if (node.empty()) return std::nullopt;
  return std::move(node.mapped());
}

void read_environment_settings(Invocation& call) {
  const auto text = take_variable(call.environment, "GIT_CONFIG_COUNT").value_or("");
  const auto count = text.empty() ? 0 : parse_number(trim(text));
  if (!count) call.puzzle = "GIT_CONFIG_COUNT is not a number";
  for (std::uint64_t i = 0; i < count.value_or(0) && call.puzzle.empty(); ++i) {
    const auto key = call.environment.find(concat("GIT_CONFIG_KEY_", i));
    const auto value = call.environment.find(concat("GIT_CONFIG_VALUE_", i));
    if (key == call.environment.end() || value == call.environment.end()) {
      call.puzzle = concat("GIT_CONFIG_COUNT counts a setting number ", i, " that is not there");
    } else {
      call.settings.push_back({git::canonical_key(key->second), value->second});
    }
  }
  if (!read_parameters(take_variable(call.environment, "GIT_CONFIG_PARAMETERS").value_or(""),
                       call.settings)) {
    call.puzzle = "GIT_CONFIG_PARAMETERS is malformed";
  }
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

Strings split_alias(std::string_view text) {
  Strings words(1);
  char quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (quote == 0 && contains(kSpaces, {&c, 1})) {
      at = std::min(text.find_first_not_of(kSpaces, at), text.size()) - 1;
      words.emplace_back();
    } else if (quote == 0 && (c == '\'' || c == '"')) {
      quote = c;
    } else if (c == quote) {
      quote = 0;
    } else {
      if (c == '\\' && quote != '\'' && ++at == text.size()) return {};
      words.back() += text[at];
    }
  }
  return quote == 0 ? words : Strings{};
}

std::string format_parameters(const git::Settings& settings) {
  std::string text;
  const auto add_quoted = [&](std::string_view word) {
    text += '\'';
    for (const char& c : word) text += c == '\'' ? std::string_view("'\\''") : std::string_view(&c, 1);
    text += '\'';
  };
  for (const auto& [key, value] : settings) {
    if (!text.empty()) text += ' ';
    add_quoted(key);
    text += '=';
    if (value) add_quoted(*value);
  }
  return text;
}

}  // namespace lanekeep::shim
