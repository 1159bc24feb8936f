#include "shim/quoting.hpp"

namespace lanekeep::shim {
namespace {

constexpr std::string_view kSpaces = " \t\n\r";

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

}  // namespace

git::Setting setting_from(std::string_view assignment) {
  const auto equals = assignment.find('=');
  git::Setting setting{git::canonical_key(assignment.substr(0, equals))};
  if (equals != std::string_view::npos) setting.value = assignment.substr(equals + 1);
  return setting;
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

git::Settings listed_settings(std::string_view text) {
  git::Settings settings;
  for (const auto& entry : split(text, '\0')) {
    const auto newline = entry.find('\n');
    auto& setting = settings.emplace_back(git::Setting{entry.substr(0, newline)});
    if (newline != std::string::npos) setting.value = entry.substr(newline + 1);
  }
  return settings;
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
