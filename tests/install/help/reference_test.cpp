// `lane --help` and the reference pages say what the code does.
#include "common/sys/quote.hpp"
#include "lane/cli/commands.hpp"
#include "lane/cli/manual.hpp"
#include "tests/support/workspace.hpp"

namespace lanekeep::test {
namespace {

TEST(Overview, LeadsWithANormalDayAndFitsOneScreen) {
  const auto help = Workspace().ok("lane --help");
  EXPECT_THAT(help,
              ::testing::ContainsRegex("\nA normal day:\n  claude [^\n]*\n  list [^\n]*\n  diff [^\n]*\n"
                                       "  apply [^\n]*\n  commit [^\n]*\n\nOther commands:\n"));
  EXPECT_LE(std::ranges::count(help, '\n'), 30);
  for (const auto& command : cli::all_commands())
    EXPECT_THAT(help, ::testing::ContainsRegex(concat(' ', split(command.name, ' ')[0], "[ ,\n]")));
}

TEST(Overview, EachCommandIsInExactlyOneGroup) {
  const auto manual = cli::manual_of(cli::all_commands());
  Strings grouped;
  for (const auto& group : manual.groups) {
    for (const auto& name : group.names) EXPECT_FALSE(manual.forms_in({"", {name}}).empty()) << name;
    for (const auto* form : manual.forms_in(group)) grouped.push_back(form->name);
  }
  for (const auto& form : manual.forms)
    EXPECT_EQ(std::ranges::count(grouped, form.name), 1) << form.name << ": see lane/cli/manual.cpp";
}

TEST(Reference, TheGeneratedPagesAreUpToDateAndAStaleOneIsNoticed) {
  const Workspace space;
  const auto check = concat("python3 ", shell_quote(source_path("scripts/reference.py")), " --check ",
                            shell_quote(space.install().root), " copy");
  space.ok(concat("cp -r ", shell_quote(source_path("docs/reference")), " copy"));
  EXPECT_THAT(space.sh(check), Exits(0));
  space.ok("sed -i /LANEKEEP_HOME/d copy/variables.md");
  const auto stale = space.sh(check);
  EXPECT_THAT(stale, Exits(1));
  EXPECT_THAT(stale.err, HasSubstr("variables.md"));
}

TEST(Reference, TheTableOfVariablesHasEveryNameInTheSourceAndNoOther) {
  const Workspace space;
  const auto names_in = [&](const std::string& selection) {
    return split(space.ok(concat("cd ", shell_quote(source_path("")),
                                 "; grep -rhoE --exclude-dir=node_modules ", selection,
                                 " broker cmake common envscrub evidence guard guest image integrations lane "
                                 "shim vmctl CMakeLists.txt | sed 's/.* //' | sort -u")),
                 '\n');
  };
  const std::string name = "\\<LANE[A-Z]*_[A-Z0-9_]*";
  auto used = names_in(concat("--exclude=variables.cpp '", name, "'"));
  // CMake's variables and the preprocessor's macros are spelled alike.
  for (const auto& selection : {concat("--include=CMakeLists.txt --include='*.cmake' '", name, "'"),
                                concat("'#define ", name, "'")}) {
    for (const auto& of_the_build : names_in(selection)) std::erase(used, of_the_build);
  }
  auto unlisted = used;
  for (const auto& variables : cli::documented_variables()) {
    for (const auto& term : variables.terms) {
      const auto covered = [&](const std::string& one) {
        return term.name.ends_with('*') ? one.starts_with(term.name.substr(0, term.name.size() - 1))
                                        : one == term.name;
      };
      EXPECT_TRUE(!term.name.starts_with("LANE") || std::ranges::any_of(used, covered)) << term.name;
      std::erase_if(unlisted, covered);
    }
  }
  EXPECT_THAT(unlisted, ::testing::IsEmpty()) << "add them to lane/cli/variables.cpp";
}

}  // namespace
}  // namespace lanekeep::test
