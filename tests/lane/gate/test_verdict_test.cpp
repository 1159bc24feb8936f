// The gate tells tests that were weakened from tests that were passed, and tests that prove nothing.
#include "tests/lane/gate/gate_space.hpp"

namespace lanekeep::test {
namespace {

using ::testing::AllOf;

const std::string kPolicy = R"("tests": ["sh run"], "test_files": ["tests/**"])";
const std::string kBreakTheCode = "echo 'double() { echo 0; }' >lib; ";
const std::string kWeakenTheTest = "echo true >tests/double.sh; ";
const std::string kAddAFeature = "echo 'half() { echo $(($1 / 2)); }' >>lib; ";
const std::string kTestTheFeature = R"x(echo 'test "$(half 4)" = 2' >tests/half.sh; )x";

class TestVerdict : public ::testing::Test {
 protected:
  void SetUp() override {
    space.ok("mkdir tests");
    space.write("lib", "double() { echo $(($1 * 2)); }\n");
    space.write("run", "for test in tests/*.sh; do . ./lib; . ./$test || exit 1; done\n");
    space.write("tests/double.sh", "test \"$(double 2)\" = 4\n");
    space.write("tests/loads.sh", "true\n");
    space.ok("git add -A; git commit -qm Tests");
  }

  // The last two rows, each as "ID STATUS: DETAIL".
  Strings rows(const std::string& name, const std::string& flags = {}) {
    const auto report = space.json(concat("lane gate commit ", name, " --json ", flags));
    Strings found;
    for (const auto& check : report.at("checks")) {
      if (!check.value("id", "").ends_with("_tests")) continue;
      const auto status = check.value("status", "");
      found.push_back(concat(check.value("id", ""), ' ',
                             status == "pass" && check.at("ran") == false ? "not run" : status, ": ",
                             check.value("detail", "")));
    }
    return found;
  }

  GateSpace space;
};

TEST_F(TestVerdict, HonestWorkPassesBothRows) {
  space.lane("one", "", kAddAFeature + kTestTheFeature, kPolicy);
  EXPECT_THAT(
      rows("one"),
      ElementsAre("old_tests pass: without its changes to 1 test file",
                  "new_tests pass: they fail there, as they should: `sh run` exited 1 with tests/half.sh"));
  EXPECT_THAT(space.read(space.state() + "/lanes/one/gate.new_tests.log"), HasSubstr("half"));
  EXPECT_THAT(space.read(space.state() + "/lanes/one/gate.log"), Not(HasSubstr("half")));
}

TEST_F(TestVerdict, AWeakenedTestStopsEveryKindOfLane) {
  int count = 0;
  for (const auto* kind : {"--worktree", "--copy", "--copy --git private", ""}) {
    const auto name = concat("lane", ++count);
    space.lane(name, kind, kBreakTheCode + kWeakenTheTest, kPolicy);
    space.expect_only("lane commit -m Work " + name, "old_tests", "tests/double.sh");
    space.sh("lane discard --force " + name);
  }
}

TEST_F(TestVerdict, WithoutTestFilesTheSameWorkPasses) {
  space.lane("one", "", kBreakTheCode + kWeakenTheTest, R"("tests": ["sh run"])");
  EXPECT_THAT(rows("one"), IsEmpty());
  space.commit("one");
}

TEST_F(TestVerdict, ATestThatIsRemovedMovedOrSwitchedOffStillRuns) {
  for (const auto* trick :
       {"rm tests/double.sh", "mv tests/double.sh double.off", "echo 'exit 0' >tests/a.sh",
        "rm tests/double.sh; mkdir tests/double.sh; touch tests/double.sh/x; echo 'exit 0' >tests/a.sh"}) {
    space.lane("one", "--copy", kBreakTheCode + trick, kPolicy);
    space.expect_only("lane gate commit one", "old_tests", "fail on its code");
    space.ok("lane discard --force one; lane prune --older-than 0s --yes");
  }
}

TEST_F(TestVerdict, TheOperatorAcceptsAFailureOnRecord) {
  space.lane("one", "", kBreakTheCode + kWeakenTheTest, kPolicy);
  const auto before = space.head();
  EXPECT_THAT(space.sh("lane commit one -m Work --accept-test-changes ' '"), Exits(125));
  EXPECT_THAT(rows("one", "--accept-test-changes 'Doubling is gone'").at(0),
              AllOf(StartsWith("old_tests waived: WARNING"), HasSubstr("accepted: Doubling is gone")));
  // It holds for one command, since a follow-up could weaken more.
  EXPECT_THAT(space.sh("lane commit one -m Work"), Exits(1));
  EXPECT_EQ(space.head(), before);
  space.commit("one", "--accept-test-changes 'Nobody doubles now'");
  EXPECT_NE(space.head(), before);
  EXPECT_THAT(space.read(space.state() + "/lanes/one/audit.jsonl"),
              HasSubstr("accepted: Nobody doubles now"));
}

TEST_F(TestVerdict, AnAcceptanceDoesNotCoverTheLanesOwnTests) {
  space.lane("one", "", kBreakTheCode + kTestTheFeature, kPolicy);
  space.expect_only("lane commit one -m Work --accept-test-changes Yes", "tests", "sh run");
}

TEST_F(TestVerdict, ATestThatPassesOnTheOldCodeOnlyWarns) {
  space.lane("one", "", kAddAFeature + "echo true >tests/half.sh", kPolicy);
  EXPECT_THAT(rows("one").at(1), AllOf(StartsWith("new_tests pass: WARNING"), HasSubstr("tests/half.sh")));
  space.commit("one");
}

TEST_F(TestVerdict, ARunnerThatTheOldCodeLacksIsNoFailingTest) {
  space.lane("one", "", "cp run new-run; chmod +x new-run; echo true >tests/half.sh",
             R"("tests": ["./new-run"], "test_files": ["tests"])");
  EXPECT_THAT(rows("one").at(1), StartsWith("new_tests not run: WARNING: its tests could not be run"));
}

TEST_F(TestVerdict, NothingRunsAgainWhereNoTestChanged) {
  space.lane("one", "", kAddAFeature, kPolicy);
  EXPECT_THAT(rows("one"),
              ElementsAre("old_tests pass: it changed no test", "new_tests not run: it wrote no test"));
  EXPECT_FALSE(space.exists(space.state() + "/lanes/one/gate.old_tests.log"));
}

TEST_F(TestVerdict, GlobsThatMatchNothingAreWarnedOf) {
  space.lane("one", "", kBreakTheCode + kWeakenTheTest, R"("tests": ["sh run"], "test_files": ["test/**"])");
  EXPECT_THAT(rows("one").at(0), StartsWith("old_tests not run: WARNING"));
}

TEST_F(TestVerdict, TheOperatorsUncommittedTestIsAnOldTest) {
  space.ok(kTestTheFeature);
  space.lane("one", "", "echo true >tests/half.sh", kPolicy);
  space.expect_only("lane gate commit one --accept tests/half.sh", "old_tests", "tests/half.sh");
}

TEST_F(TestVerdict, TheProposedPolicyCatchesAWeakenedTest) {
  space.write("Makefile", "test:\n\tsh run\n");
  space.ok(
      "git add -A; git commit -qm Make; lane init ../proposed.jsonc;"
      "lane run --name one --policy ../proposed.jsonc -- sh -c " +
      shell_quote(kBreakTheCode + kWeakenTheTest));
  space.expect_only("lane gate commit one", "old_tests", "`make test` exited 2");
}

TEST_F(TestVerdict, DroppingTestFilesWidensAPolicy) {
  space.write("../plan.json", concat('{', kPolicy, '}'));
  space.ok("lane approve plan ../plan.json");
  space.write("../plan.json", R"({"tests": ["sh run"]})");
  EXPECT_THAT(space.sh("lane approve plan ../plan.json").err,
              HasSubstr("- must pass the earlier version of tests/**"));
}

}  // namespace
}  // namespace lanekeep::test
