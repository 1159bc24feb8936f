// The parser of every program's command line.
#include "common/sys/arguments.hpp"

#include "tests/support/workspace.hpp"

namespace lanekeep::usage {
namespace {

using Rows = std::vector<std::pair<Strings, std::string>>;

Form sample(Rest rest = Rest::kNone) {
  return {.name = "do",
          .options = {{"LANE", "", ""},
                      {"--name", "NAME", ""},
                      {"--own", "GLOB", "", Count::kMany},
                      {"-m", "TEXT", "", Count::kMany},
                      {"--json", "", ""}},
          .rest = rest};
}

// All that was understood, in one line; or the error.
std::string reading(const Form& form, Style style, const Strings& words) {
  auto arguments = parse("tool", form, style, words);
  if (!arguments) return arguments.error().message;
  if (arguments->wants_help) return "help";
  if (const auto named = name_operands("tool", form, *arguments); !named) return named.error().message;
  std::string text;
  for (const auto& [name, values] : arguments->given) text += concat(name, '(', join(values, "|"), ')');
  return arguments->rest.empty() ? text : concat(text, "rest(", join(arguments->rest, "|"), ')');
}

void expect_readings(const Form& form, Style style, const Rows& rows) {
  for (const auto& [words, expected] : rows)
    EXPECT_EQ(reading(form, style, words), expected) << join(words, " ");
}

TEST(Arguments, EveryStyleTakesTheUsualSpellings) {
  for (const auto style : {Style::kLenient, Style::kWrapper, Style::kStrict}) {
    expect_readings(sample(), style,
                    {{{}, ""},
                     {{"--name", "a"}, "--name(a)"},
                     {{"--name=a=b"}, "--name(a=b)"},
                     {{"--name=--"}, "--name(--)"},
                     {{"--name", "--json"}, "--name(--json)"},
                     {{"--name", "--help"}, "--name(--help)"},
                     {{"-m", "a", "-mb", "-m=c"}, "-m(a|b|=c)"},
                     {{"--own", "a", "--json", "--own=b", "--json"}, "--json(|)--own(a|b)"},
                     {{"--name"}, "--name needs a value: --name NAME"},
                     {{"--name="}, "--name needs a value: --name NAME"},
                     {{"--json=false"}, "--json takes no value; give it alone"}});
  }
}

TEST(Arguments, LenientStyle) {
  expect_readings(sample(), Style::kLenient,
                  {{{"--own", "a", "x", "--json"}, "--json()--own(a)LANE(x)"},
                   {{"--name", "", ""}, "--name()LANE()"},
                   {{"--name=", "a"}, "--name(a)"},
                   {{"--name", "--"}, "--name(--)"},
                   {{"--json=true", "--json="}, "--json(|)"},
                   {{"-"}, "LANE(-)"},
                   {{"-1"}, "LANE(-1)"},
                   {{"--", "--help"}, "LANE(--help)"},
                   {{"x", "y", "--onw", "-h"}, "help"},
                   {{"--onw=secret"}, "unknown option --onw; did you mean --own?"},
                   {{"--frobnicate"}, "unknown option --frobnicate; see `tool do --help`"},
                   {{"--name=a", "--name=b"}, "--name is given more than once; keep one"},
                   {{"x", "y"}, "unexpected argument 'y'; see `tool do --help`"}});
}

TEST(Arguments, ACommandKeepsItsOwnFlags) {
  expect_readings(sample(Rest::kAfterDashes), Style::kLenient,
                  {{{"x", "--", "make", "--help", "--"}, "LANE(x)rest(make|--help|--)"},
                   {{"--name", "--", "make"}, "--name needs a value: --name NAME"},
                   {{"x", "make"}, "unexpected argument 'make'; put -- before the command to run"}});
  expect_readings(sample(Rest::kEverything), Style::kLenient,
                  {{{"--help"}, "help"}, {{"log", "--help"}, "rest(log|--help)"}, {{"-h"}, "rest(-h)"}});
}

TEST(Arguments, WrapperStyle) {
  expect_readings(sample(Rest::kAfterDashes), Style::kWrapper,
                  {{{"--json", "make", "--help", "--"}, "--json()rest(make|--help|--)"},
                   {{"--", "--", "-h"}, "rest(--|-h)"},
                   {{"--name=a", "--name=b"}, "--name(a|b)"},
                   {{"--json", "-h", "make"}, "help"},
                   {{"--name", "--", "make"}, "--name needs a value: --name NAME"},
                   {{"--name", "", "make"}, "--name needs a value: --name NAME"},
                   {{"--onw", "--help"}, "unknown option --onw; did you mean --own?"}});
}

TEST(Arguments, StrictStyleNeverMistakesAnOperandForHelp) {
  expect_readings(sample(), Style::kStrict,
                  {{{"x", "--json"}, "--json()LANE(x)"},
                   {{"x", "--help"}, "do has no option --help; see `tool do --help`"},
                   {{"--", "--help"}, "LANE(--help)"},
                   {{"--name=a", "--name=b"}, "--name is given more than once; keep one"},
                   {{"--json=true"}, "--json takes no value; give it alone"}});
  const auto arguments = test::must(parse("tool", sample(), Style::kStrict, {"a", "--json", "b", "--json"}));
  EXPECT_EQ(arguments.operands_before.at("--json"), 1U);
}

TEST(Arguments, OperandsAreNamedInOrderAndWhatIsRequiredIsAskedFor) {
  const Form form{.options = {{"FROM", "", "", Count::kRequired},
                              {"LANE", "", "", Count::kMany},
                              {"--age", "TIME", "", Count::kRequired}}};
  expect_readings(form, Style::kLenient,
                  {{{"[a]", "b", "--age", "1", "[c,d]"}, "--age(1)FROM([a])LANE(b|c|d)"},
                   {{"--age=1"}, "FROM is required; see `tool --help`"},
                   {{"a"}, "--age is required; see `tool --help`"}});
}

}  // namespace
}  // namespace lanekeep::usage
