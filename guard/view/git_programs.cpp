#include "guard/view/git_programs.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "common/git/config.hpp"
#include "common/git/wildcard.hpp"
#include "common/sys/file.hpp"
#include "common/sys/path.hpp"

namespace lanekeep::guard {
namespace {

constexpr std::string_view kCommandKeys =
    "filter.*.clean filter.*.smudge filter.*.process diff.*.textconv diff.*.command diff.external";
constexpr std::string_view kKeyedPrograms = "*git-crypt* *transcrypt*";

std::string first_word_of(std::string_view command) {
  std::string word;
  char quote = '\0';
  for (const char byte : trim(command)) {
    if (quote == '\0' && (byte == ' ' || byte == '\t')) break;
    if (quote == '\0' ? byte == '"' || byte == '\'' : byte == quote) {
      quote = quote == '\0' ? byte : '\0';
    } else {
      word += byte;
    }
  }
  return word;
}

}  // namespace

Strings programs_in_git_config(const View& view, const std::string& file, const std::string& home) {
  Strings programs;
  Strings done;
  for (Strings left{file}; !left.empty();) {
    const auto spelled = std::move(left.back());
    left.pop_back();
    const auto route = trace(spelled);
    if (!route || !S_ISREG(route->mode) || planted_link(view, *route) != nullptr ||
        view.is(route->end, Kind::kWritable) || std::ranges::count(done, route->end) != 0) {
      continue;
    }
    done.push_back(route->end);
    const auto settings = git::parse_config(read_file(route->end).value_or("")).value_or(git::Settings{});
    for (const auto& [key, value] : settings) {
      if (!value) continue;
      if (git::fits_any(kCommandKeys, key)) programs.push_back(first_word_of(*value));
      if (!git::fits_any("include.path includeif.*.path", key)) continue;
      left.push_back(value->starts_with("~/") ? home + value->substr(1)
                                              : path_join(parent_of(spelled), *value));
    }
  }
  return programs;
}

Result<std::string> without_fatal_filters(std::string config) {
  if (!contains(config, "[filter") && !contains(config, "[diff")) return config;
  auto settings = TRY(git::parse_config(config));
  std::erase_if(settings, [](const git::Setting& setting) {
    return git::fits("filter.*.required", setting.key) ||
           (git::fits_any(kCommandKeys, setting.key) &&
            git::fits_any(kKeyedPrograms, setting.value.value_or("")));
  });
  return git::format_config(settings);
}

}  // namespace lanekeep::guard
