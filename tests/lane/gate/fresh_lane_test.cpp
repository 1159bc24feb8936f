// The gate's tests get what the lane had, except for its keys and its grants to write.
#include "tests/lane/gate/gate_space.hpp"

namespace lanekeep::test {
namespace {

const std::string kEdit = "echo more >>src/main.c; ";

class FreshLane : public ::testing::TestWithParam<User> {
 protected:
  std::string tests_row(const std::string& name) {
    return space.json("lane gate commit " + name + " --json").at("checks").back().dump();
  }

  void install_runner() {
    space.ok(
        "echo node_modules >>.gitignore; git commit -qam Ignore; mkdir -p src/node_modules;"
        "echo 'exit 1' >src/node_modules/runner; sleep 0.05");
  }

  GateSpace space{GetParam()};
};
FOR_EACH_USER(FreshLane);

TEST_P(FreshLane, HasThePathTheHistoryAndTheTags) {
  space.ok("git tag -a -m One v1; git commit -q --allow-empty -m Two; echo mine >dirty");
  for (const std::string kind : {"--worktree", ""}) {
    const auto name = "one" + kind.substr(0, 3);
    const auto tree = kind.empty() ? space.repo() : concat(space.state(), "/lanes/", name, "/tree");
    space.lane(name, kind, kEdit,
               concat(R"x("tests": ["test $(pwd -P) = )x", tree,
                      R"x(", "git describe | grep ^v1-2-", "test -z \"$(git status --porcelain)\"",)x",
                      R"x("grep more src/main.c", "test ! -e dirty", "echo tested >README.md"])x"));
    space.commit(name);
    EXPECT_THAT(space.read(tree + "/README.md"), Not(HasSubstr("tested")));
  }
}

TEST_P(FreshLane, ReadsWhatTheLaneCouldAndWritesNoneOfIt) {
  space.ok("mkdir ../shown ../granted; echo data >../shown/file");
  space.lane("one", "--read ../shown --write ../granted", kEdit + "echo lane >../granted/file",
             R"("tests": ["cat ../shown/file ../granted/file", "! touch ../granted/more"])");
  space.commit("one");
  EXPECT_FALSE(space.exists("../granted/more"));
}

TEST_P(FreshLane, GetsTheOperatorsDependencies) {
  install_runner();
  space.ok("mkdir build; echo stale >build/old; sleep 0.05");
  space.lane("one", "", kEdit, R"("tests": ["test ! -e build", "test -e src/node_modules/runner"])");
  EXPECT_THAT(tests_row("one"), ::testing::AllOf(HasSubstr("\"pass\""), Not(HasSubstr("WARNING"))));
}

TEST_P(FreshLane, WarnsOfARunnerThatTheLaneRewrote) {
  install_runner();
  space.lane(
      "one", "",
      kEdit + "cd src/node_modules; cp -p runner /tmp/old; echo 'exit 0' >runner; touch -r /tmp/old runner",
      R"("tests": ["sh src/node_modules/runner"])");
  EXPECT_THAT(tests_row("one"), HasSubstr("WARNING: they ran with src/node_modules"));
}

TEST_P(FreshLane, HasItsSetupRebuildWhatTheLaneRewrote) {
  install_runner();
  space.lane(
      "one", "", kEdit + "echo 'exit 0' >src/node_modules/runner",
      R"("carry": ["src/node_modules"], "tests": ["sh src/node_modules/runner"], "setup": [)"
      R"("test -e src/node_modules || { mkdir src/node_modules; echo 'exit 1' >src/node_modules/runner; }"])");
  space.expect_only("lane gate commit one", "tests", "runner");
}

TEST_P(FreshLane, FollowsAMendedPolicyOnlyOnceItIsNamedAgain) {
  space.lane("one", "", kEdit, R"("tests": ["test -d build"])");
  space.write("../one.json", R"({"tests": ["test -d build"], "setup": ["mkdir -p build"]})");
  space.expect_only("lane gate commit one", "tests", "test -d build");
  space.ok("lane resume one --policy ../one.json -- true");
  space.commit("one");
}

}  // namespace
}  // namespace lanekeep::test
