// The manual is true.
#include <filesystem>

#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "tests/support/guide.hpp"
#include "tests/support/lane_space.hpp"

namespace lanekeep::test {
namespace {

Strings manual_pages() {
  Strings pages{source_path("README.md")};
  for (const auto& entry : std::filesystem::recursive_directory_iterator(source_path("docs"))) {
    if (entry.path().extension() == ".md") pages.push_back(entry.path());
  }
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

TEST(Manual, EveryPromiseNamesATestThatCiRuns) {
  const Workspace space;
  const auto named = split(space.ok(R"(grep -oE '[A-Z][A-Za-z]+\.[A-Z][A-Za-z]{8,}' )" +
                                    shell_quote(source_path("docs/security.md"))),
                           '\n');
  // Each distinct test program that ctest would run without the slow tests lists its own, under the same
  // filter.
  space.write("../list.py", R"(
import json, os, subprocess, sys
ctest = ['ctest', '--test-dir', sys.argv[1], '--label-exclude', 'slow', '--show-only=json-v1']
for test in json.loads(subprocess.check_output(ctest))['tests']:
    command = test.get('command', [''])
    if not command[0]:
        print('unbuilt')
    elif '.' in test['name']:
        print(test['name'].split('.', 1)[1].split('/')[0])
    elif command[0].endswith('_test'):
        settings = [s.split('=', 1) for p in test['properties'] if p['name'] == 'ENVIRONMENT' for s in p['value']]
        for line in subprocess.check_output(command + ['--gtest_list_tests'], env=dict(settings), text=True).splitlines():
            if line.startswith(' '):
                print(suite + line.split()[0].split('/')[0])
            else:
                suite = line.split()[0]
)");
  const auto tests = split(
      space.ok("python3 ../list.py " + shell_quote(parent_of(parent_of(space.install().bin("lane"))))), '\n');
  if (std::ranges::count(tests, "unbuilt") > 0) GTEST_SKIP() << "not every test program is built";
  EXPECT_GT(named.size(), 15U);
  for (const auto& name : named) EXPECT_TRUE(std::ranges::count(tests, name) > 0) << name;
}

}  // namespace
}  // namespace lanekeep::test
