// The operator uses git while a lane runs, and is not taken for the lane.
#include "common/sys/quote.hpp"
#include "tests/support/lane_space.hpp"

namespace lanekeep::test {
namespace {

class Beside : public LaneForEachUser {
 protected:
  // Runs a lane that does `lanes`, waits while the operator does `operators`, and ends.
  Captured run(const std::string& operators, const std::string& lanes, const std::string& flags = {}) {
    return space.sh(
        concat("rm -f ../waiting; { until grep -qs ^waiting ../waiting; do sleep 0.02; done; (set -e; ",
               operators, ") >&2 || touch ../went-wrong; echo; } | lane run ", flags, " -- sh -ec ",
               shell_quote(lanes + "; echo waiting; read -r _"),
               " >../waiting; status=$?; test -e ../went-wrong && exit 99; exit $status"));
  }
};
FOR_EACH_USER(Beside);

TEST_P(Beside, TheOperatorsGitIsANoteAndTheWorkIsCommitted) {
  space.ok("git clone -q . ../upstream; git remote add origin ../upstream");
  for (const auto* use :
       {"git -C ../upstream commit -q --allow-empty -m News; git fetch -q", "git gc -q", "git tag v1",
        "git maintenance run --task=pack-refs --task=commit-graph; git branch spare",
        "git config editor.seen yes", "git commit -q --allow-empty -m Mine", "git switch -q -c other",
        "mkdir -p .git/hooks; echo true >.git/hooks/pre-push"}) {
    SCOPED_TRACE(use);
    const auto ran = run(use, "echo more >>src/main.c", "--own src");
    ASSERT_THAT(ran, Exits(0));
    EXPECT_TRUE(contains(use, "gc") || contains(ran.err, "git was used beside the lane")) << ran.err;
    EXPECT_THAT(space.ok("lane commit -m Work >&2; git show --format=%s --name-only; git status --porcelain"),
                "Work\n\nsrc/main.c\n");
  }
}

TEST_P(Beside, WhatTheLaneCanWriteIsStillItsOwn) {
  const std::vector<std::pair<std::string, std::string>> doors{
      {"echo >build/config; git config include.path ../build/config", "echo '[a] b = c' >build/config"},
      {"echo true >build/hook; ln -s ../../build/hook .git/hooks/pre-push", "echo false >build/hook"},
      {"echo true >build/twin; ln build/twin .git/hooks/pre-commit", "echo false >build/twin"},
      {"git init -q nested; git -C nested commit -q --allow-empty -m One",
       "echo '[a] b = c' >>nested/.git/config"}};
  space.ok("mkdir -p build .git/hooks");
  for (const auto& [door, abuse] : doors) {
    SCOPED_TRACE(abuse);
    space.ok(door);
    EXPECT_THAT(run("git tag -f beside", "true", "--allow-empty"), Exits(0));
    // Either the write is prevented, or it fails the lane.
    const auto ran =
        run("git tag -d beside", concat("if (", abuse, "); then echo wrote >&2; fi"), "--allow-empty");
    EXPECT_THAT(ran, Exits(contains(ran.err, "\nwrote\n") || contains(abuse, "twin") ? 3 : 0));
  }
}

TEST_P(Beside, WhereGitIsNotHeldNothingIsExcused) {
  EXPECT_THAT(run("git tag v1", "echo more >>src/main.c", "--profile compat"), Exits(3));
  EXPECT_THAT(space.sh("lane-evidence snapshot . >../before; git tag v2; echo more >>src/main.c;"
                       "lane-evidence check --before ../before . write '**'"),
              Exits(3));
}

TEST_P(Beside, StatusAndDiffShowTheWorkSoFar) {
  const auto ran = run("lane status >../status; lane diff --stat >../stat; lane diff >../patch",
                       "echo more >>src/main.c", "--name one");
  ASSERT_THAT(ran, Exits(0));
  EXPECT_THAT(
      space.read("../status"),
      "one is running\nmodified  src/main.c\nnext      lane diff one --stat\nor        lane stop one\n");
  EXPECT_THAT(space.read("../stat"), ::testing::EndsWith("1 file changed, 1 line added, 0 removed\n"));
  EXPECT_EQ(space.read("../stat"), space.ok("lane diff --stat"));
  EXPECT_EQ(space.read("../patch"), space.ok("lane diff"));
  EXPECT_EQ(space.json("lane status --json").at("next").back(), "lane commit one -m TEXT");
}

}  // namespace
}  // namespace lanekeep::test
