// The input is a path, and then a text that is read both as git's config and as a .gitignore.
#include "common/git/config.hpp"
#include "common/git/ignore.hpp"
#include "tests/fuzz/support/target.hpp"

namespace lanekeep::fuzz::git_config {
namespace {

// A lane's copy of a config is written from the settings, and must say the same.
void check_config(std::string_view text) {
  auto settings = git::parse_config(text).value_or(git::Settings{});
  std::erase_if(settings, [](const git::Setting& setting) { return !contains(setting.key, "."); });
  const auto written = git::format_config(settings);
  REQUIRE(sure(git::parse_config(written)) == settings, written);
  sure(git::parse_config(git::format_config(git::without_credentials(settings))));
}

void check_ignore(const std::string& path, std::string_view text) {
  const auto between = concat('/', path, '/');
  if (contains(between, "//")) return;
  for (const auto letter_case : {git::LetterCase::kMatters, git::LetterCase::kIgnored}) {
    const git::IgnoreRules none(letter_case);
    const auto rules = none.with("", text);
    const bool ignored = rules.match(path, false);
    REQUIRE(none.with("sub", text).match("sub/" + path, false) == ignored);
    REQUIRE(!none.with("sub", text).match("other/" + path, false));
    REQUIRE(!rules.cover(path, true) || rules.cover(path + "/below", false));
    // The last line that matches decides.
    auto by_line = none;
    for (const auto& line : split(without_bom(text), '\n')) by_line = by_line.with("", '\n' + line);
    REQUIRE(by_line.match(path, false) == ignored);
    REQUIRE(!rules.with("", "!*").match(path, false));
  }
}

void check(std::string_view input) {
  const auto path = take_field(input).substr(0, 256);
  check_config(input);
  check_ignore(path, input);
}

Strings seeds() {
  return {
      fields({"a", "\xEF\xBB\xBF[Core] bare\r\n[a.B]\n k = \" v\\t\\\"#\" x \\\n y ; comment\n"}),
      fields(
          {"a", "[url \"https://me:word@example.com/\\\"\"]\n\tinsteadOf = x\n[http]\nextraHeader = A: b\n"}),
      fields({"src/Build/a.o", "# c\n*.o\n!/src/**/keep.?\nbuild/\n\\#x\\ \r\n[[:upper:]]*\nsrc/**\n"})};
}

const Registration kTarget{"git_config",
                           {check, seeds, "**/ /** [!a-z] [[:alpha:]] \\n \\b \r\n ghp_ password"}};

}  // namespace
}  // namespace lanekeep::fuzz::git_config
