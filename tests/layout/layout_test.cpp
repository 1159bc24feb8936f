// The tree has the shape that docs/internals/architecture.md describes.
#include <algorithm>
#include <filesystem>
#include <map>

#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "tests/support/workspace.hpp"

namespace lanekeep::test {
namespace {

// A part may include only those in the rows before its own.
const std::vector<Strings> kRows{{"common"},
                                 {"shim", "envscrub", "guard", "evidence", "image"},
                                 {"guest", "broker", "vmctl"},
                                 {"lane/registry", "lane/relay"},
                                 {"lane/workspace/transfer", "lane/policy", "lane/record"},
                                 {"lane/machine"},
                                 {"lane/workspace"},
                                 {"lane/run"},
                                 {"lane/agents", "lane/images", "lane/report", "lane/proof"},
                                 {"lane/gate"},
                                 {"lane/cli"},
                                 {"lane/main.cpp"}};

// The row, and the part. A file of no part is past the last row.
std::pair<std::size_t, std::string> part_of(const std::string& path) {
  for (std::size_t row = 0; row < kRows.size(); ++row) {
    for (const auto& part : kRows[row]) {
      if (is_within(path, part)) return {row, part};
    }
  }
  return {kRows.size(), ""};
}

// Each C++ file of the product, by its path from the root.
const std::map<std::string, std::string>& sources() {
  static const auto files = [] {
    std::map<std::string, std::string> found;
    for (const auto& top : must(list_folder(source_path("")))) {
      if (top.starts_with('.') || top.starts_with("build") || top == "tests" || top == "integrations" ||
          !std::filesystem::is_directory(source_path(top)))
        continue;
      for (const auto& entry : std::filesystem::recursive_directory_iterator(source_path(top))) {
        const auto path = entry.path().string();
        if (path.ends_with(".cpp") || path.ends_with(".hpp"))
          found[top + path.substr(source_path(top).size())] = must(read_file(path));
      }
    }
    return found;
  }();
  return files;
}

Strings files_with(std::string_view text, const Strings& except) {
  Strings files;
  for (const auto& [path, content] : sources()) {
    const auto holds_it = [&file = path](const std::string& folder) { return is_within(file, folder); };
    if (contains(content, text) && std::ranges::none_of(except, holds_it)) files.push_back(path);
  }
  return files;
}

TEST(Layout, IncludesPointOneWay) {
  std::size_t crossings = 0;
  for (const auto& [path, content] : sources()) {
    const auto [row, part] = part_of(path);
    EXPECT_NE(part, "") << path;
    for (const auto& line : split(content, '\n')) {
      if (!line.starts_with("#include \"") || !contains(line, "/")) continue;
      const auto [their_row, their_part] = part_of(split(line, '"').at(1));
      if (their_part == part) continue;
      EXPECT_LT(their_row, row) << path << ": " << line;
      ++crossings;
    }
  }
  EXPECT_GT(crossings, 500U);
}

TEST(Layout, TheLimaDriverStaysSmall) {
  std::ptrdiff_t lines = 0;
  for (const auto& [path, content] : sources()) {
    if (is_within(path, "vmctl")) lines += std::ranges::count(content, '\n');
  }
  EXPECT_THAT(lines, ::testing::AllOf(::testing::Gt(1000), ::testing::Lt(4000)));
}

TEST(Layout, OnlyWorkspacesAndMachinesAskWhereALaneRuns) {
  // These two set the default, and turn flags into a choice.
  EXPECT_THAT(files_with("Place::k", {"lane/workspace", "lane/machine", "lane/registry"}),
              ElementsAre("lane/cli/task_options.cpp", "lane/run/task.hpp"));
}

TEST(Layout, ARunPrintsNothingOfItsOwn) {
  const auto printing = files_with("common/host/console.hpp", {});
  EXPECT_THAT(printing, Contains("lane/main.cpp"));
  for (const auto* part : {"lane/run/", "lane/workspace/", "lane/machine/", "lane/relay/", "vmctl/"})
    EXPECT_THAT(printing, Not(Contains(StartsWith(part))));
}

}  // namespace
}  // namespace lanekeep::test
