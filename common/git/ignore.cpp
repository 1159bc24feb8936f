#include "common/git/ignore.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "common/sys/text.hpp"

namespace lanekeep::git {

struct IgnorePattern {
  Strings names;  // Split at slashes.
  bool anchored = false;
  bool negated = false;
  bool folders_only = false;
};

namespace {

std::string_view without_unescaped_final_spaces(std::string_view line) {
  std::size_t end = 0;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line[i] == ' ') continue;
    if (line[i] == '\\') ++i;
    end = i + 1;
  }
  return line.substr(0, end);
}

std::optional<IgnorePattern> parse_ignore_line(std::string_view line) {
  if (line.ends_with('\r')) line.remove_suffix(1);
  line = without_unescaped_final_spaces(line.substr(0, line.find('\0')));
  if (line.starts_with('#') || contains(line, "//")) return std::nullopt;
  IgnorePattern pattern{.negated = line.starts_with('!'), .folders_only = line.ends_with('/')};
  if (pattern.negated) line.remove_prefix(1);
  if (pattern.folders_only) line.remove_suffix(1);
  pattern.anchored = contains(line, "/");
  pattern.names = split(line, '/');
  if (pattern.names.empty()) return std::nullopt;
  for (auto& name : pattern.names) {
    if (name.size() > 2 && name.find_first_not_of('*') == std::string::npos) name = "**";
  }
  // A final `**` matches what is inside a folder, and not the folder.
  if (pattern.anchored && pattern.names.back() == "**") pattern.names.emplace_back("*");
  return pattern;
}

bool name_matches(const std::string& pattern, std::string_view name, LetterCase letter_case) {
  // Most rules fail on their first or last character, and fnmatch is many times slower to see that.
  const auto rules_out = [](char wanted, char found) {
    return (wanted | 0x20) != (found | 0x20) && wanted != '*' && wanted != '?' && wanted != '[' &&
           wanted != ']' && wanted != '\\';
  };
  if (name.empty() || rules_out(pattern.back(), name.back()) || rules_out(pattern[0], name[0])) return false;
  if (pattern == "*") return true;
  if (letter_case == LetterCase::kMatters)
    return ::fnmatch(pattern.c_str(), std::string(name).c_str(), 0) == 0;
  // Git folds a class of one case too, and fnmatch does not.
  const auto fits = [&](const std::string& spelling) {
    return ::fnmatch(pattern.c_str(), spelling.c_str(), FNM_CASEFOLD) == 0;
  };
  return fits(to_lower(name)) || (contains(pattern, "[:upper:]") && fits(to_upper(name)));
}

// On a mismatch only the latest `**` takes one more name, so no pattern costs exponential time.
bool names_match(const Strings& names, std::string_view path, LetterCase letter_case) {
  const auto end_of = [&](std::size_t at) { return std::min(path.find('/', at), path.size()); };
  std::size_t next = 0;
  std::size_t retry_next = 0;
  std::size_t retry_at = 0;
  for (std::size_t at = 0; at < path.size();) {
    if (next < names.size() && names[next] == "**") {
      retry_next = ++next;
      retry_at = at;
    } else if (next < names.size() &&
               name_matches(names[next], path.substr(at, end_of(at) - at), letter_case)) {
      ++next;
      at = end_of(at) + 1;
    } else if (retry_next > 0) {
      next = retry_next;
      at = retry_at = end_of(retry_at) + 1;
    } else {
      return false;
    }
  }
  return next == names.size();
}

}  // namespace

struct IgnoreRules::File {
  std::string prefix;                   // The folder and a slash; empty at the root.
  std::vector<IgnorePattern> patterns;  // Last line first.
  std::shared_ptr<const File> earlier;
};

IgnoreRules IgnoreRules::with(std::string_view folder, std::string_view text) const {
  if (text.empty()) return *this;
  File file{.prefix = concat(folder, folder.empty() ? "" : "/"), .earlier = last_};
  for (const auto& line : split(without_bom(text), '\n')) {
    if (auto pattern = parse_ignore_line(line)) file.patterns.push_back(std::move(*pattern));
  }
  if (file.patterns.empty()) return *this;
  std::reverse(file.patterns.begin(), file.patterns.end());
  IgnoreRules rules(letter_case_);
  rules.last_ = std::make_shared<const File>(std::move(file));
  return rules;
}

bool IgnoreRules::match(std::string_view path, bool is_folder) const {
  const auto name = path.substr(path.rfind('/') + 1);
  for (const File* file = last_.get(); file != nullptr; file = file->earlier.get()) {
    if (!path.starts_with(file->prefix)) continue;
    for (const auto& pattern : file->patterns) {
      if (pattern.folders_only && !is_folder) continue;
      if (pattern.anchored ? names_match(pattern.names, path.substr(file->prefix.size()), letter_case_)
                           : name_matches(pattern.names[0], name, letter_case_)) {
        return !pattern.negated;
      }
    }
  }
  return false;
}

bool IgnoreRules::cover(std::string_view path, bool is_folder) const {
  for (auto slash = path.find('/'); slash != std::string_view::npos; slash = path.find('/', slash + 1)) {
    if (match(path.substr(0, slash), true)) return true;
  }
  return match(path, is_folder);
}

bool IgnoreRules::ignore_all_in(std::string_view folder) const {
  if (!last_ || last_->prefix != concat(folder, '/')) return false;
  const auto& final = last_->patterns.front();
  return final.names == Strings{"*"} && !final.negated && !final.folders_only;
}

}  // namespace lanekeep::git
