#include "common/git/ignore.hpp"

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
  if (line.starts_with('#')) return std::nullopt;
  IgnorePattern pattern{.negated = line.starts_with('!'), .folders_only = line.ends_with('/')};
  if (pattern.negated) line.remove_prefix(1);
  if (pattern.folders_only) line.remove_suffix(1);
  pattern.anchored = contains(line, "/");
  if (line.starts_with('/')) line.remove_prefix(1);
  if (line.empty()) return std::nullopt;
  pattern.names = pattern.anchored ? split_pattern(line) : Strings{std::string(line)};
  return pattern;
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
