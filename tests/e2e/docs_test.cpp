// The manual is true.
#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "tests/support/guide.hpp"
#include "tests/support/lane_space.hpp"

namespace lanekeep::test {
namespace {

Strings manual_pages() {
  Strings pages{source_path("README.md")};
  for (const auto& name : must(list_folder(source_path("docs"))))
    pages.push_back(source_path("docs/" + name));
  return pages;
}

class Guide : public ForEachUser {};
FOR_EACH_USER(Guide);

TEST_P(Guide, RunsFromStartToFinish) {
  const auto out = space.ok(guide_script(VmBlocks::kLeftOut) + "git log --format=%s; sh src/greet.sh");
  EXPECT_THAT(out, ::testing::EndsWith("Describe the greeting\nSay hello\nStart the greeter\nhello\n"));
}

TEST(Manual, EveryLinkLeadsToAPage) {
  for (const auto& page : manual_pages()) {
    const auto text = must(read_file(page));
    for (auto at = text.find("]("); at != std::string::npos; at = text.find("](", at + 1)) {
      const auto target = text.substr(at + 2, text.find_first_of("#)", at) - at - 2);
      if (target.empty() || contains(target, "://")) continue;
      EXPECT_TRUE(path_exists(path_join(parent_of(page), target))) << page << ": " << target;
    }
  }
}

TEST(Manual, TheChartIsDrawnFromTheTable) {
  const auto chart = Workspace().ok(concat(shell_quote(source_path("tests/bench/support/chart.sh")), " <",
                                           shell_quote(source_path("docs/performance.md"))));
  EXPECT_THAT(chart, ::testing::HasSubstr("bubblewrap"));
  EXPECT_EQ(chart, must(read_file(source_path("docs/performance.svg")))) << "draw it again with that script";
}

TEST(Manual, EveryPromiseNamesATestThatExists) {
  const Workspace space;
  const auto named = split(space.ok(R"(grep -oE '[A-Z][A-Za-z]+\.[A-Z][A-Za-z]{8,}' )" +
                                    shell_quote(source_path("docs/security.md"))),
                           '\n');
  const auto tests = space.ok(R"sh(grep -rhz -oE 'TEST(_.)?\(\w+,\s+\w+' )sh" +
                              shell_quote(source_path("tests")) + " | tr -d ' \\n' | tr ',\\0' '.;'");
  EXPECT_GT(named.size(), 15U);
  for (const auto& name : named) EXPECT_TRUE(contains(tests, concat('(', name, ';'))) << name;
}

}  // namespace
}  // namespace lanekeep::test
