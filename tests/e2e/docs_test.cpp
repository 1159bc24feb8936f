// The manual is true.
#include <filesystem>

#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "tests/support/lane_space.hpp"
#include "tests/support/manual.hpp"
#include "tests/support/tutorial.hpp"

namespace lanekeep::test {
namespace {

// The Markdown files below docs/, from there.
Strings manual_pages() {
  Strings pages;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(source_path("docs"))) {
    if (entry.path().extension() == ".md")
      pages.push_back(entry.path().lexically_relative(source_path("docs")));
  }
  return pages;
}

Strings lines_outside_code(const std::string& page) {
  Strings lines;
  bool inside = false;
  for (const auto& line : split(must(read_file(page)), '\n')) {
    if (line.starts_with("```")) inside = !inside;
    if (!inside) lines.push_back(line);
  }
  return lines;
}

// As GitHub makes them from the headings.
std::set<std::string> anchors_of(const std::string& page) {
  std::set<std::string> anchors;
  for (const auto& line : lines_outside_code(page)) {
    if (!line.starts_with('#')) continue;
    auto anchor = to_lower(line.substr(line.find(' ') + 1));
    std::ranges::replace(anchor, ' ', '-');
    std::erase_if(anchor, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-' && c != '_'; });
    anchors.insert(anchor);
  }
  return anchors;
}

Strings broken_links(const std::string& page) {
  Strings broken;
  const auto text = join(lines_outside_code(page), "\n");
  for (auto at = text.find("]("); at != std::string::npos; at = text.find("](", at + 1)) {
    const auto link = text.substr(at + 2, text.find(')', at) - at - 2);
    if (contains(link, "://")) continue;
    const auto mark = link.find('#');
    const auto target = mark == 0 ? page : path_join(parent_of(page), link.substr(0, mark));
    if (!path_exists(target) ||
        (mark != std::string::npos && !anchors_of(target).contains(link.substr(mark + 1))))
      broken.push_back(link);
  }
  return broken;
}

class Tutorial : public ForEachUser {};
FOR_EACH_USER(Tutorial);

TEST_P(Tutorial, RunsFromStartToFinishAndPrintsWhatIsShown) {
  const auto printed = space.ok(tutorial_script(VmBlocks::kLeftOut));
  const auto shown = split(join(snippets_of("docs/tutorial.md", "text"), ""), '\n');
  EXPECT_GT(shown.size(), 20U);
  std::size_t at = 0;
  for (const auto& line : shown) {
    at = printed.find(concat('\n', line, '\n'), at);
    ASSERT_NE(at++, std::string::npos) << line << "\nis not next in:\n" << printed;
  }
}

TEST(Manual, EveryLinkAndAnchorResolves) {
  auto pages = manual_pages();
  pages.insert(pages.end(), {"../README.md", "../CONTRIBUTING.md", "../SECURITY.md"});
  for (const auto& page : pages)
    EXPECT_THAT(broken_links(source_path("docs/" + page)), ::testing::IsEmpty()) << page;

  const Workspace space;
  space.write(space.home() + "/page.md",
              "# The `top`, here\n[a](#the-top-here) [b](page.md#gone) [c](gone.md)\n");
  EXPECT_THAT(broken_links(space.home() + "/page.md"), ::testing::ElementsAre("page.md#gone", "gone.md"));
}

TEST(Manual, TheIndexListsEveryPage) {
  const auto index = must(read_file(source_path("docs/README.md")));
  for (const auto& page : manual_pages())
    EXPECT_TRUE(page == "README.md" || contains(index, concat("](", page, ')'))) << page;
}

TEST(Manual, EveryMessageInTroubleshootingIsInTheSource) {
  // The formatter cuts a long string literal in two, and this joins it again.
  const auto source = Workspace().ok(concat("cd ", shell_quote(source_path("")), R"sh(
    find broker common evidence guard guest image lane shim vmctl -name '*.[ch]pp' -exec cat {} + |
      grep -v '^ *//' | tr '\n' ' ' | sed 's/"  *"//g')sh"));
  int quoted = 0;
  for (const auto& line : lines_outside_code(source_path("docs/troubleshooting.md"))) {
    if (!line.starts_with("### `")) continue;
    ++quoted;
    constexpr std::string_view kVaries = "…";
    const auto message = line.substr(5, line.size() - 6);
    for (std::size_t start = 0, end = 0; end != std::string::npos; start = end + kVaries.size()) {
      end = message.find(kVaries, start);
      EXPECT_TRUE(contains(source, trim(message.substr(start, end - start)))) << message;
    }
  }
  EXPECT_GT(quoted, 20);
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
    elif command[0].endswith('/with.sh'):
        command = command[3:]
    elif '.' in test['name']:
        print(test['name'].split('.', 1)[1].split('/')[0])
        continue
    if command[0].endswith('_test'):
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
