// The syntax of git-config(1). libgit2 reads it too, but takes longer to start than a whole lane does.
#include <algorithm>
#include <cstdlib>

#include "common/git/config.hpp"

namespace lanekeep::git {
namespace {

bool is_letter(char c) { return (c | 32) >= 'a' && (c | 32) <= 'z'; }
bool is_key_byte(char c) { return is_letter(c) || (c >= '0' && c <= '9') || c == '-'; }
bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }

class ConfigParser {
 public:
  explicit ConfigParser(std::string_view text) : text_(without_bom(text)) {}

  Result<Settings> parse() {
    Settings settings;
    while (at_ < text_.size()) {
      const auto start = at_;
      const char c = next();
      if (c == '#' || c == ';') {
        skip_line();
      } else if (c != '\n' && !is_blank(c) && !(c == '[' ? read_section() : read_setting(c, settings))) {
        return fail("bad config line ", 1 + std::ranges::count(text_.substr(0, start), '\n'));
      }
    }
    return settings;
  }

 private:
  // The end of the text reads as the end of a line.
  char next() {
    if (text_.substr(at_).starts_with("\r\n")) ++at_;
    return at_ < text_.size() ? text_[at_++] : '\n';
  }
  void skip_line() { at_ = std::min(text_.find('\n', at_), text_.size()); }

  bool read_section() {
    section_.clear();
    char c = next();
    for (; is_key_byte(c) || c == '.'; c = next()) section_ += c;
    section_ = to_lower(section_);
    if (!is_blank(c)) return c == ']' && !section_.empty();
    while (is_blank(c)) c = next();
    if (c != '"') return false;
    section_ += '.';
    for (c = next(); c != '"'; c = next()) {
      if (c == '\\') c = next();
      if (c == '\n') return false;
      section_ += c;
    }
    return next() == ']';
  }

  bool read_setting(char c, Settings& settings) {
    if (!is_letter(c)) return false;
    std::string name;
    for (; is_key_byte(c); c = next()) name += c;
    while (c == ' ' || c == '\t') c = next();
    auto& setting =
        settings.emplace_back(Setting{concat(section_, section_.empty() ? "" : ".", to_lower(name))});
    return c == '\n' || (c == '=' && read_value(setting.value.emplace()));
  }

  bool read_value(std::string& value) {
    bool quoted = false;
    std::string blanks;  // They count only if something follows.
    for (char c = next(); c != '\n'; c = next()) {
      if (!quoted && is_blank(c)) {
        if (!value.empty()) blanks += c;
      } else if (!quoted && (c == '#' || c == ';')) {
        skip_line();
      } else {
        value += std::exchange(blanks, {});
        if (c == '"') {
          quoted = !quoted;
        } else if (c != '\\') {
          value += c;
        } else if (c = next(); c != '\n') {
          const auto escape = std::string_view("tbn\\\"").find(c);
          if (escape == std::string_view::npos) return false;
          value += "\t\b\n\\\""[escape];
        }
      }
    }
    return !quoted;
  }

  std::string_view text_;
  std::size_t at_ = 0;
  std::string section_;
};

std::string escaped(std::string_view text) {
  std::string out;
  for (const char c : text) {
    if (c == '"' || c == '\\' || c == '\n') out += '\\';
    out += c == '\n' ? 'n' : c;
  }
  return out;
}

std::string format_value(std::string_view value) {
  const bool plain = value.find_first_of("#;\t\r") == std::string_view::npos && trim(value) == value;
  return plain ? escaped(value) : concat('"', escaped(value), '"');
}

}  // namespace

std::string canonical_key(std::string_view key) {
  const auto first = key.find('.');
  const auto last = key.rfind('.');
  if (first == last) return to_lower(key);
  return concat(to_lower(key.substr(0, first)), key.substr(first, last - first), to_lower(key.substr(last)));
}

Result<Settings> parse_config(std::string_view text) { return ConfigParser(text).parse(); }

std::string format_config(const Settings& settings) {
  std::string text;
  std::string_view current;
  for (const auto& setting : settings) {
    const std::string_view key = setting.key;
    const auto last = key.rfind('.');
    if (last == std::string_view::npos) continue;  // Outside any section, where git cannot look it up.
    if (const auto section = key.substr(0, last); section != std::exchange(current, section)) {
      const auto dot = section.find('.');
      text += dot == std::string_view::npos
                  ? concat('[', section, "]\n")
                  : concat('[', section.substr(0, dot), " \"", escaped(section.substr(dot + 1)), "\"]\n");
    }
    text +=
        concat('\t', key.substr(last + 1), setting.value ? " = " + format_value(*setting.value) : "", '\n');
  }
  return text;
}

Result<Settings> counted_settings(const Environment& environment) {
  const auto text = variable(environment, "GIT_CONFIG_COUNT");
  const auto count = text.empty() ? 0 : parse_number(trim(text));
  if (!count) return fail("GIT_CONFIG_COUNT is not a number");
  Settings settings;
  for (std::uint64_t i = 0; i < *count; ++i) {
    const auto key = environment.find(concat("GIT_CONFIG_KEY_", i));
    const auto value = environment.find(concat("GIT_CONFIG_VALUE_", i));
    if (key == environment.end() || value == environment.end())
      return fail("GIT_CONFIG_COUNT counts a setting number ", i, " that is not there");
    settings.push_back({canonical_key(key->second), value->second});
  }
  return settings;
}

std::optional<std::string> value_of(const Settings& settings, std::string_view key) {
  const auto found =
      std::find_if(settings.rbegin(), settings.rend(), [&](const auto& s) { return s.key == key; });
  if (found == settings.rend()) return std::nullopt;
  return found->value.value_or("true");
}

bool is_true(const std::optional<std::string>& value) {
  const auto word = to_lower(value.value_or(""));
  // A number may have a sign, a base and a unit.
  return word == "true" || word == "yes" || word == "on" || std::strtoll(word.c_str(), nullptr, 0) != 0;
}

}  // namespace lanekeep::git
