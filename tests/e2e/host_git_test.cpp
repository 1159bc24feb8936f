// The host's git runs no program that a setting or an attribute names.
#include "common/git/host_git.hpp"

#include "common/sys/path.hpp"
#include "tests/support/git_canaries.hpp"
#include "tests/support/lane_space.hpp"

namespace lanekeep::test {
namespace {

// The parameter is whether git is the newest release, or the system's.
class HostGit : public ::testing::TestWithParam<bool> {
 protected:
  void SetUp() override {
    if (!GetParam()) return;
    const auto newest = variable("LANEKEEP_TEST_NEW_GIT");
    if (newest.empty()) {
      ASSERT_FALSE(in_ci()) << "LANEKEEP_TEST_NEW_GIT is not set";
      GTEST_SKIP() << "LANEKEEP_TEST_NEW_GIT is not set";
    }
    space.environment["PATH"].insert(0, parent_of(newest) + ':');
  }

  LaneSpace space;
};
INSTANTIATE_TEST_SUITE_P(, HostGit, ::testing::Bool(),
                         [](const auto& newest) { return newest.param ? "Newest" : "System"; });

TEST_P(HostGit, PlainGitWakesTheCanaries) {
  plant_git_canaries(space);
  space.sh(concat(kRewriteTheFilter,
                  "; git status; git diff; git worktree add ../other; git commit -qam x; git fetch"));
  const auto ran = canaries_that_ran(space);
  for (const auto* sign :
       {"tools/filter filter", "/hooks/post-checkout", "/hooks/reference-transaction", "nowhere.invalid"})
    EXPECT_THAT(ran, HasSubstr(sign));
  EXPECT_EQ(contains(ran, "canary hook"), GetParam());
}

TEST_P(HostGit, NoCommandWakesACanaryInPlace) {
  plant_git_canaries(space);
  expect_no_command_wakes_a_canary(space, "");
}

TEST_P(HostGit, NoCommandWakesACanaryWithAWorktree) {
  plant_git_canaries(space);
  expect_no_command_wakes_a_canary(space, "--worktree");
}

TEST_P(HostGit, NoCommandWakesACanaryWithACopy) {
  plant_git_canaries(space);
  expect_no_command_wakes_a_canary(space, "--copy");
}

TEST_P(HostGit, NoCommandWakesACanaryWithPrivateGit) {
  plant_git_canaries(space);
  expect_no_command_wakes_a_canary(space, "--copy --git private");
}

// A wrapper script has to be able to start git, so there only the settings stand in the way.
TEST_P(HostGit, NorThroughAWrapperScript) {
  plant_git_canaries(space);
  space.ok(
      "mkdir ../bin; printf '#!/bin/sh\\n%s \"$@\"\\n' $(command -v git) >../bin/git; chmod +x ../bin/git");
  space.environment["PATH"].insert(0, space.root() + "/bin:");
  expect_no_command_wakes_a_canary(space, "--worktree");
}

TEST_P(HostGit, AWorktreeGetsItsFilesThroughFiltersBehindTheGuard) {
  space.ok(R"(git lfs install --skip-repo; git lfs track '*.bin'; echo large >a.bin; echo quiet >a.txt
              echo '*.txt filter=loud' >>.gitattributes; git config filter.loud.clean 'tr A-Z a-z'
              git config filter.loud.smudge 'tr a-z A-Z'; git add -A; git commit -qm filters)");
  EXPECT_EQ(
      space.ok("lane run --worktree --name a -- sh -c 'cat a.bin a.txt; git status -s; echo new >b.bin'"),
      "large\nQUIET\n");
  EXPECT_THAT(space.sh("lane discard a").err, HasSubstr("holds work that has not landed"));
  space.ok("lane commit a --brief-met -m text; lane discard a");

  const auto failed = space.sh(
      "git config filter.loud.smudge false; git config filter.loud.required true;"
      "lane run --worktree --name b -- true");
  EXPECT_THAT(failed.err, HasSubstr("a filter failed behind the guard"));
  EXPECT_EQ(space.ok("git branch --list lane/b; git worktree list | wc -l"), "1\n");
}

TEST(HostGitCommands, TheCanaryTestLeavesNoneOut) {
  const LaneSpace space;
  const auto tried = join(every_lane_command(""), " \n") + ' ';
  const auto names = split(
      space.ok("lane help all | sed -n '/^Commands/,/^$/s/^  \\([a-z][a-z -]*[a-z]\\)  .*/\\1/p'"), '\n');
  EXPECT_GT(names.size(), 30);
  for (const auto& name : names) {
    // These are given no repository.
    if (name.starts_with("image ") || name.starts_with("vm ")) continue;
    EXPECT_THAT(tried, HasSubstr(concat("lane ", trim(name), ' ')));
  }
}

TEST(HostGitCommands, GitCannotStartAProcessEvenForASettingThatNobodySwitchedOff) {
  const LaneSpace space;
  space.ok("git config diff.x.textconv 'touch ../ran; cat'; echo '* diff=x' >.gitattributes");
  const auto git =
      must(git::HostGit::open(space.repo() + "/.git", {space.repo()}, git::HostGit::Obeys::kRepository));
  auto program = must(
      git.program({.arguments = {"cat-file", "--textconv", "HEAD:README.md"}, .work_tree = space.repo()}));
  EXPECT_THAT(must(capture(program)), Not(Exits(0)));
  EXPECT_FALSE(space.exists("../ran"));

  program.childless = false;
  EXPECT_THAT(must(capture(program)), Exits(0));
  EXPECT_TRUE(space.exists("../ran"));
  EXPECT_THAT(error_of(git.program({{"commit"}})), HasSubstr("not among the calls that are safe"));
}

}  // namespace
}  // namespace lanekeep::test
