#include "evidence/glob.hpp"

#include <random>

#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "tests/support/workspace.hpp"

namespace lanekeep::evidence {
namespace {

using namespace test;

std::string random_text(std::mt19937& random, const Strings& pieces, std::size_t most) {
  std::string text;
  for (auto count = 1 + random() % most; count > 0; --count) text += pieces[random() % pieces.size()];
  return text;
}

TEST(Globs, WildcardsStayWithinANameUnlessDoubled) {
  const std::vector<std::tuple<std::string, Strings, Strings>> rows{
      {"*.ts", {"a.ts", ".ts", ".hidden.ts"}, {"a.tsx", "src/a.ts", "a.ts/b"}},
      {"core/*", {"core/a", "core/.a"}, {"core", "core/db/a", "x/core/a"}},
      {"src/**", {"src/a", "src/a/b/c", "src/a\nb"}, {"src", "srcs/a"}},
      {"**/test.c", {"test.c", "a/b/test.c"}, {"atest.c", "a/btest.c"}},
      {"a/**/b", {"a/b", "a/x/y/b"}, {"a/xb", "ab"}},
      {"src/**.ts", {"src/a.ts", "src/x/a.ts"}, {"a.ts"}},
      {"src", {"src", "src/a", "src/a/b"}, {"src2", "a/src", "Src"}},
      {"a?c",
       {"abc",
        "a\xC3\xA9"
        "c",
        "a\xFF"
        "c"},
       {"a/c", "ac", "abbc"}},
      {"[a-c]x", {"bx"}, {"dx", "-x"}},
      {"a[!b]c", {"axc"}, {"abc", "a/c"}},
      {"[]-]", {"]", "-"}, {"a"}},
      {"app/[[]id]/*", {"app/[id]/page"}, {"app/i/page"}},
  };
  for (const auto& [glob, matched, others] : rows) {
    for (const auto& path : matched) EXPECT_TRUE(owns({glob}, path)) << glob << " " << path;
    for (const auto& path : others) EXPECT_FALSE(owns({glob}, path)) << glob << " " << path;
  }
}

TEST(Globs, WorkAsPeopleTypeThem) {
  const std::map<std::string, std::string> rows{{"./src/", "src"},
                                                {"src\\parser", "src/parser"},
                                                {".\\src\\**", "src/**"},
                                                {"src//a/./b", "src/a/b"},
                                                {".", "**"},
                                                {"./", "**"},
                                                {"packages/*/", "packages/*/**"},
                                                {"src/**/", "src/**"},
                                                {" src/*.c\r\n", "src/*.c"},
                                                {"\xEF\xBB\xBFsrc", "src"},
                                                {"a[\\]b", "a[\\]b"},
                                                {"./!x", "!x"}};
  for (const auto& [typed, plain] : rows) EXPECT_EQ(must(normalise_glob(typed)), plain);
}

TEST(Globs, ThoseThatCannotWorkSayWhy) {
  const std::map<std::string, std::string> rows{{"", "empty"},
                                                {"/home/me/src", "absolute"},
                                                {"C:\\src", "absolute"},
                                                {"~/src", "absolute"},
                                                {"../other", ".."},
                                                {"!docs", "negation"},
                                                {"*.{c,h}", "each choice"},
                                                {"a[bc", "never closed"},
                                                {"[[:digit:]]", "range"},
                                                {std::string(2000, 'a'), "longer than 1024"}};
  for (const auto& [typed, reason] : rows)
    EXPECT_THAT(error_of(normalise_glob(typed)), HasSubstr(reason)) << typed;
}

TEST(Globs, TheOneSuggestedForAPathOwnsIt) {
  std::mt19937 random(1);
  const Strings pieces{"a", "*",  "?",    "[",        "]", "{", ",", "}", "\\",
                       " ", "\n", "\xFF", "\xC3\xA9", "!", "~", ":", "/b"};
  for (int round = 0; round < 2000; ++round) {
    auto path = random_text(random, pieces, round < 10 ? 900 : 6);
    if (path[0] == '/') path.insert(0, "a");
    const auto glob = glob_for(path);
    EXPECT_EQ(printable(glob), glob);
    EXPECT_TRUE(owns({must(normalise_glob(glob))}, path)) << printable(path) << " " << glob;
  }
}

TEST(Globs, ManyStarsTakeNoExponentialTime) {
  std::string glob;
  for (int i = 0; i < 40; ++i) glob += "**a*";
  EXPECT_FALSE(owns({glob + "b"}, std::string(2000, 'a')));
  EXPECT_FALSE(must(overlap({glob + "b"}, {glob + "c"})));
}

TEST(Overlap, IsExactAndShowsAPath) {
  const std::vector<std::array<std::string, 3>> rows{{"*.ts", "a.ts", "a.ts"},
                                                     {"a.ts", "a.tsx", ""},
                                                     {"core/*", "core/db/*", "core/db"},
                                                     {"src", "src/a/b.c", "src/a/b.c"},
                                                     {"src", "src2", ""},
                                                     {"*.ts", "*.js", ""},
                                                     {"a*", "*b", "ab"},
                                                     {"[a-m]*", "[n-z]*", ""},
                                                     {"[!a]", "[a-b]", "b"},
                                                     {"src/*.c", "src/a/*.c", ""},
                                                     {"**/*.md", "docs/**", "docs/.md"},
                                                     {"[.]", "?", ""},
                                                     {"\xC3\xA9?", "?\xE2\x82\xAC", "\xC3\xA9\xE2\x82\xAC"}};
  for (const auto& [left, right, witness] : rows) {
    EXPECT_EQ(must(overlap({left}, {right})).value_or(Overlap{}).path, witness) << left << " " << right;
    EXPECT_EQ(must(overlap({right}, {left})).value_or(Overlap{}).path, witness) << right << " " << left;
  }
  const auto pair = must(overlap({"a", "b/**"}, {"c", "b/x"})).value_or(Overlap{});
  EXPECT_EQ(pair.left + " " + pair.right, "b/** b/x");
}

TEST(Overlap, AgreesWithTryingEveryShortPath) {
  Strings paths{"a", "b", "c"};
  for (std::size_t i = 0; paths[i].size() < 4; ++i) {
    for (const auto* more : {"a", "b", "c", "/a", "/b"}) paths.push_back(paths[i] + more);
  }
  std::mt19937 random(2);
  const Strings pieces{"a", "b", "*", "**", "?", "[ab]", "[!a]", "/a", "/*", "/**/b"};
  int disjoint = 0;
  for (int round = 0; round < 300; ++round) {
    const auto left = normalise_glob(random_text(random, pieces, 4));
    const auto right = normalise_glob(random_text(random, pieces, 4));
    if (!left || !right) continue;
    const Glob a(*left);
    const Glob b(*right);
    SCOPED_TRACE(*left + " " + *right);
    if (const auto witness = a.overlap(b)) {
      const auto spells = [&](const std::string& glob) { return glob.starts_with(*witness + "/"); };
      EXPECT_TRUE((a.matches(*witness) || spells(*left)) && (b.matches(*witness) || spells(*right)))
          << *witness;
      continue;
    }
    ++disjoint;
    for (const auto& path : paths) ASSERT_FALSE(a.matches(path) && b.matches(path)) << path;
  }
  EXPECT_GT(disjoint, 20);
}

}  // namespace
}  // namespace lanekeep::evidence
