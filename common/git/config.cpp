#include "common/git/config.hpp"

#include <algorithm>

#include "common/git/pattern.hpp"
#include "common/git/ref_store.hpp"
#include "common/git/wildcard.hpp"
#include "common/secrets/mask.hpp"
#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "common/sys/spawn.hpp"

namespace lanekeep::git {
namespace {

constexpr int kDeepestInclude = 10;  // As in git.
constexpr int kMostIncludes = 1000;

// How to log in somewhere. A helper's command line may itself hold the password.
constexpr std::string_view kLoginKeys = "credential.* core.askpass http.*cookiefile http.*sslkey";

// A pattern that ends in a slash matches all below it.
bool path_matches(const std::string& pattern, std::string_view path, LetterCase letter_case) {
  return !path.empty() &&
         names_match(split_pattern(pattern.ends_with('/') ? pattern + "**" : pattern), path, letter_case);
}

// Git takes the config file's own folder as it is spelled, and not as a pattern.
std::string as_literal(std::string_view path) {
  std::string pattern;
  for (const char c : path) {
    if (c == '*' || c == '?' || c == '[' || c == '\\') pattern += '\\';
    pattern += c;
  }
  return pattern;
}

// From the file, since a static program cannot ask the name service.
std::optional<std::string> home_of(const std::string& user) {
  for (const auto& line : split(read_file("/etc/passwd").value_or(""), '\n')) {
    if (!line.starts_with(user + ':')) continue;
    const auto without_shell = line.substr(0, line.rfind(':'));
    return without_shell.substr(without_shell.rfind(':') + 1);
  }
  return std::nullopt;
}

std::string worktree_of(const std::string& git_folder) {
  if (const auto dot_git = read_file(git_folder + "/gitdir"))
    return real_path(parent_of(path_join(git_folder, trim(*dot_git)))).value_or("");
  const auto own = parse_config(read_file(git_folder + "/config").value_or("")).value_or(Settings{});
  if (const auto named = value_of(own, "core.worktree"))
    return real_path(path_join(git_folder, *named)).value_or("");
  return name_of(git_folder) == ".git" ? parent_of(git_folder) : "";
}

class ConfigReader {
 public:
  ConfigReader(const Strings& files, const IncludeContext& context) : files_(files), context_(context) {}

  Result<Settings> read_all() {
    Settings settings;
    for (const auto& file : files_) TRY(read(file, 0, settings));
    return settings;
  }

 private:
  Result<> read(const std::string& file, int depth, Settings& settings) {
    if (depth > kDeepestInclude || ++opened_ > kMostIncludes) {
      return fail(file, " is past the limit of ", kMostIncludes, " includes, ", kDeepestInclude,
                  " deep; remove the circular include");
    }
    const auto text = read_file(file);
    if (!text && (text.error().code == ENOENT || text.error().code == ENOTDIR)) return {};
    auto parsed = parse_config(TRY(text));
    if (!parsed) return fail(parsed.error().message, " in ", file, "; correct it, as git refuses it too");
    for (auto& setting : *parsed) {
      const std::string_view key = setting.key;
      const bool conditional = fits("includeif.*.path", key);
      if (key != "include.path" && !conditional) {
        settings.push_back(std::move(setting));
      } else if (setting.value && (!conditional || holds(key.substr(10, key.size() - 15), file))) {
        TRY(read(path_join(parent_of(file), expanded_path(*setting.value, context_.home)), depth + 1,
                 settings));
      }
    }
    return {};
  }

  bool holds(std::string_view condition, const std::string& file) {
    if (context_.git_folder.empty() && !condition.starts_with("hasconfig:")) return false;
    const auto kind = condition.substr(0, condition.find(':') + 1);
    const std::string pattern(condition.substr(kind.size()));
    const auto letter_case = kind.ends_with("/i:") ? LetterCase::kIgnored : LetterCase::kMatters;
    const auto lies_at = [&](const std::string& path) {
      return path_matches(folder_pattern(pattern, file), path, letter_case);
    };
    if (kind == "gitdir:" || kind == "gitdir/i:")
      return lies_at(context_.git_folder) || lies_at(git_folder_as_reached());
    if (kind == "worktree:" || kind == "worktree/i:") return lies_at(worktree());
    if (kind == "onbranch:") return path_matches(pattern, branch_of(context_.git_folder), letter_case);
    constexpr std::string_view kUrl = "remote.*.url:";
    return kind == "hasconfig:" && pattern.starts_with(kUrl) && has_remote(pattern.substr(kUrl.size()));
  }

  [[nodiscard]] std::string folder_pattern(const std::string& given, const std::string& file) const {
    auto pattern = expanded_path(given, real_path(context_.home).value_or(context_.home));
    if (pattern.starts_with("./"))
      pattern.replace(0, 1, as_literal(parent_of(real_path(file).value_or(file))));
    return pattern.starts_with('/') ? pattern : "**/" + pattern;
  }

  [[nodiscard]] std::string worktree() const {
    return context_.worktree.empty() ? worktree_of(context_.git_folder) : context_.worktree;
  }

  // With the symlinks that lead to the work tree, and `.git` if that is one. Git resolves a `.git` file's
  // path at once, so that has no second spelling.
  [[nodiscard]] std::string git_folder_as_reached() const {
    const auto top = worktree();
    if (top.empty() || !is_folder(top + "/.git")) return {};
    const bool at_top = context_.here.starts_with('/') && real_path(context_.here).value_or("") == top;
    return path_join(at_top ? context_.here : top, ".git");
  }

  // Git forbids a remote's URL in a file that is included this way, so one pass without them finds all.
  bool has_remote(const std::string& pattern) {
    if (!unconditional_) {
      auto files = files_;
      files.push_back(common_folder_for(context_.git_folder) + "/config");
      ConfigReader reader(files, context_);
      reader.unconditional_.emplace();
      unconditional_ = reader.read_all().value_or(Settings{});
    }
    return std::ranges::any_of(*unconditional_, [&](const Setting& setting) {
      return fits("remote.*.url", setting.key) &&
             names_match(split_pattern(pattern), setting.value.value_or(""), LetterCase::kMatters);
    });
  }

  const Strings& files_;
  const IncludeContext& context_;
  std::optional<Settings> unconditional_;
  int opened_ = 0;
};

}  // namespace

std::string expanded_path(const std::string& value, const std::string& home) {
  constexpr std::string_view kPrefix = "%(prefix)/";
  if (value.starts_with(kPrefix)) {
    const auto program = find_program("git", variable("PATH")).value_or("/usr/bin/git");
    return path_join(parent_of(parent_of(real_path(program).value_or(program))),
                     value.substr(kPrefix.size()));
  }
  if (!value.starts_with('~')) return value;
  const auto slash = std::min(value.find('/'), value.size());
  const auto folder = slash == 1 ? std::optional(home) : home_of(value.substr(1, slash - 1));
  return folder ? *folder + value.substr(slash) : value;
}

// Where the last value is optional and missing, git goes by its default and not by an earlier value.
std::optional<std::string> path_of(const Settings& settings, std::string_view key, const std::string& home,
                                   const std::string& folder) {
  const auto value = value_of(settings, key);
  if (!value) return std::nullopt;
  const bool optional = value->starts_with(kOptionalPath);
  auto path = expanded_path(value->substr(optional ? kOptionalPath.size() : 0), home);
  if (optional && (path.empty() || !real_path(path_join(folder, path)))) return std::nullopt;
  return path;
}

Result<Settings> read_config(const Strings& files, const IncludeContext& context) {
  return ConfigReader(files, context).read_all();
}

Settings without_credentials(const Settings& settings) {
  Settings clean;
  for (auto [key, value] : settings) {
    const auto name = key.substr(key.rfind('.') + 1);
    if (fits_any(kLoginKeys, key) || (secrets::names_credential(name) && !key.starts_with("alias.")))
      continue;
    // A proxy may be given without a scheme, as user:password@host.
    if (value && name == "proxy" && !contains(*value, "://")) value->erase(0, value->rfind('@') + 1);
    if (value) value = secrets::without_credentials(*value);
    if (const auto first = key.find('.'), last = key.rfind('.'); first != last) {
      key.replace(first + 1, last - first - 1,
                  secrets::without_credentials(key.substr(first + 1, last - first - 1)));
    }
    clean.push_back({std::move(key), std::move(value)});
  }
  return clean;
}

Result<std::string> config_without_credentials(const std::string& file, const std::string& git_folder) {
  return format_config(
      without_credentials(TRY(read_config({file}, {git_folder, variable("HOME"), "", variable("PWD")}))));
}

}  // namespace lanekeep::git
