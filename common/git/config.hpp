// Git's config files, read without running git.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/sys/environment.hpp"
#include "common/sys/result.hpp"

namespace lanekeep::git {

struct Setting {
  std::string key;                   // As `git config --list` spells it: only a subsection has capitals.
  std::optional<std::string> value;  // A key that stands alone means true.

  bool operator==(const Setting&) const = default;
};
using Settings = std::vector<Setting>;

// Lowers the section and the name, and leaves the subsection between them.
std::string canonical_key(std::string_view key);

// One file's text. An error names the line, and never quotes it.
Result<Settings> parse_config(std::string_view text);
std::string format_config(const Settings& settings);

// The settings in GIT_CONFIG_COUNT, GIT_CONFIG_KEY_n and GIT_CONFIG_VALUE_n. Fails where git would.
Result<Settings> counted_settings(const Environment& environment);

// The last value given for `key`.
std::optional<std::string> value_of(const Settings& settings, std::string_view key);
bool is_true(const std::optional<std::string>& value);

// A path in a setting, with `~`, `~user` or `%(prefix)` written out.
std::string expanded_path(const std::string& value, const std::string& home);

// Before a path, says that the setting counts as unset while nothing is there. Includes do not take it.
inline constexpr std::string_view kOptionalPath = ":(optional)";

// The value of a setting such as core.excludesFile, expanded. A relative one is looked for in `folder`, and
// stays relative.
std::optional<std::string> path_of(const Settings& settings, std::string_view key, const std::string& home,
                                   const std::string& folder);

// Before a key, in a copy of a repository: the original has this setting, which the copy must not obey.
inline constexpr std::string_view kOnHostPrefix = "onhost.";

// What conditional includes and `~/` are decided by.
struct IncludeContext {
  std::string git_folder;
  std::string home;
  std::string worktree;  // If empty, it is the one that the git folder names or lies in.
  std::string here;      // $PWD. Git also tries `gitdir:` on this spelling, if it leads to the work tree.
};

// The files' settings in order, with includes followed in place. A missing file has none.
Result<Settings> read_config(const Strings& files, const IncludeContext& context);

// Leaves out settings that hold a credential, and takes credentials out of the rest.
Settings without_credentials(const Settings& settings);

// A repository's config file as a lane may see it: its includes written out in place, and no credential
// left in a value, a subsection's name or a comment. A missing file gives empty text.
// `git_folder` decides conditional includes.
Result<std::string> config_without_credentials(const std::string& file, const std::string& git_folder);

}  // namespace lanekeep::git
