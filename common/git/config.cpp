#include "common/git/config.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <span>

#include "common/git/wildcard.hpp"
#include "common/secrets/mask.hpp"
#include "common/sys/file.hpp"
#include "common/sys/path.hpp"

namespace lanekeep::git {
namespace {

constexpr int kDeepestInclude = 10;  // As in git.
constexpr int kMostIncludes = 1000;

// How to log in somewhere. A helper's command line may itself hold the password.
constexpr std::string_view kLoginKeys = "credential.* core.askpass http.*cookiefile http.*sslkey";

bool names_match(std::span<const std::string> pattern, std::span<const std::string> names) {
  if (pattern.empty() || names.empty()) return pattern.empty() && names.empty();
  if (pattern[0] == "**") {
    return pattern.size() == 1 || names_match(pattern.subspan(1), names) ||
           names_match(pattern, names.subspan(1));
  }
  return ::fnmatch(pattern[0].c_str(), names[0].c_str(), 0) == 0 &&
         names_match(pattern.subspan(1), names.subspan(1));
}

// A pattern that ends in a slash matches all below it.
bool path_matches(const std::string& pattern, std::string_view path) {
  return names_match(split(pattern.ends_with('/') ? pattern + "**" : pattern, '/'), split(path, '/'));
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
        TRY(read(path_join(parent_of(file), with_home(*setting.value)), depth + 1, settings));
      }
    }
    return {};
  }

  [[nodiscard]] std::string with_home(const std::string& path) const {
    return path.starts_with("~/") ? context_.home + path.substr(1) : path;
  }

  bool holds(std::string_view condition, const std::string& file) {
    const auto kind = condition.substr(0, condition.find(':') + 1);
    const std::string pattern(condition.substr(kind.size()));
    if (kind == "gitdir:" || kind == "gitdir/i:") return in_git_folder(pattern, file, kind == "gitdir/i:");
    if (kind == "onbranch:") {
      constexpr std::string_view kBranch = "ref: refs/heads/";
      const auto head = read_file(context_.git_folder + "/HEAD").value_or("");
      return head.starts_with(kBranch) && path_matches(pattern, trim(head).substr(kBranch.size()));
    }
    constexpr std::string_view kUrl = "remote.*.url:";
    return kind == "hasconfig:" && pattern.starts_with(kUrl) && has_remote(pattern.substr(kUrl.size()));
  }

  [[nodiscard]] bool in_git_folder(std::string pattern, const std::string& file, bool any_case) const {
    if (pattern.starts_with("~/")) pattern.replace(0, 1, real_path(context_.home).value_or(context_.home));
    if (pattern.starts_with("./")) pattern.replace(0, 1, parent_of(real_path(file).value_or(file)));
    if (!pattern.starts_with('/')) pattern.insert(0, "**/");
    return any_case ? path_matches(to_lower(pattern), to_lower(context_.git_folder))
                    : path_matches(pattern, context_.git_folder);
  }

  // Git forbids a remote's URL in a file that is included this way, so one pass without them finds all.
  bool has_remote(const std::string& pattern) {
    if (!unconditional_) {
      auto files = files_;
      files.push_back(repository_config());
      ConfigReader reader(files, context_);
      reader.unconditional_.emplace();
      unconditional_ = reader.read_all().value_or(Settings{});
    }
    return std::ranges::any_of(*unconditional_, [&](const Setting& setting) {
      return fits("remote.*.url", setting.key) && path_matches(pattern, setting.value.value_or(""));
    });
  }

  [[nodiscard]] std::string repository_config() const {
    const auto common = read_file(context_.git_folder + "/commondir").value_or(".");
    return path_join(context_.git_folder, trim(common)) + "/config";
  }

  const Strings& files_;
  const IncludeContext& context_;
  std::optional<Settings> unconditional_;
  int opened_ = 0;
};

}  // namespace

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
  return format_config(without_credentials(TRY(read_config({file}, {git_folder, variable("HOME")}))));
}

}  // namespace lanekeep::git
