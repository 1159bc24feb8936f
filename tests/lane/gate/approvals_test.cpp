// The approvals that come before a lane starts.
#include "lane/policy/scope.hpp"
#include "tests/lane/gate/gate_space.hpp"

namespace lanekeep::test {
namespace {

constexpr const char* kRun = "lane run --allow-empty --policy ../p.json -- true";

Strings scope_in(const std::string& members) {
  const auto parsed = must(policy::parse_policy(concat('{', members, '}'), "policy"));
  return policy::scope_of(must(policy::parse_policy(to_text(parsed), "stored")),
                          policy::grants(parsed, "/repo"));
}

TEST(Scope, WidensInOneDirectionOnly) {
  for (const auto& [narrow, wide, difference] : {
           std::array{R"("own": "src/a/*.c")", R"("own": "src/**")", "+ may change src/**"},
           {R"("own": "src")", "", "+ may change **"},
           {R"("own": "src")", R"("own": ["src", "src2"])", "+ may change src2"},
           {R"("profile": "locked")", "", "+ may change **"},
           {"", R"("env": {"keep": "A_TOKEN"})", "+ may see the variable A_TOKEN"},
           {R"("files": {"hide": ".env"})", "", "- must not see .env"},
           {R"("tests": "make check")", "", "- must pass the test make check"},
           {R"("integration": {"generated": "make"})", "", "- must leave no diff after make"},
           {R"("consequential": true)", "", "- must have a rollback"},
           {"", R"("integration": {"shadow": true})", "- must have a verification record"},
           {"", R"("commits": 10)", "- must keep commits to at most 1"},
           {R"("limits": {"cpus": 2})", "", "- must keep processors to at most 2"},
       }) {
    EXPECT_THAT(policy::widenings(scope_in(narrow), scope_in(wide)), ElementsAre(difference));
    EXPECT_THAT(policy::widenings(scope_in(wide), scope_in(narrow)), IsEmpty()) << narrow;
  }
}

TEST(Approvals, WideningShowsTheDifferenceAndNeedsAScopeChange) {
  const GateSpace space;
  space.write("../p.json", R"({"own": "src"})");
  EXPECT_THAT(space.sh("lane approve scope-change ../p.json").err, HasSubstr("widens no approved policy"));
  space.ok("lane approve plan ../p.json");
  space.write("../p.json", R"({"own": ["src", "docs"]})");
  for (const auto* command : {kRun, "lane approve plan ../p.json"}) {
    const auto refused = space.sh(command);
    EXPECT_THAT(refused, Exits(125));
    EXPECT_THAT(refused.err,
                ::testing::AllOf(HasSubstr("+ may change docs\n"), HasSubstr("lane approve scope-change")));
  }
  EXPECT_THAT(space.ok("lane approve scope-change ../p.json"), HasSubstr("+ may change docs\n"));
  space.ok(kRun);

  const auto approvals = space.json("lane approve list last --json");
  ASSERT_EQ(approvals.size(), 2);
  EXPECT_EQ(approvals[0]["class"], "plan");
  EXPECT_EQ(approvals[1]["class"], "scope-change");
  EXPECT_EQ(approvals[1]["who"], trim(space.ok("id -un")));
  EXPECT_LT(approvals[0]["time"], approvals[1]["time"]);
  EXPECT_NE(approvals[0]["digest"], approvals[1]["digest"]);
}

TEST(Approvals, AConsequentialPlanNeedsARollbackAndCannotShedTheMark) {
  const GateSpace space;
  space.write("../p.json", R"({"consequential": true})");
  EXPECT_THAT(space.sh(kRun).err, HasSubstr("is marked consequential"));
  EXPECT_THAT(space.sh("lane approve plan ../p.json").err, HasSubstr("say how it would be undone"));
  space.ok(concat("lane approve plan ../p.json --rollback 'restore the dump'; ", kRun));
  space.write("../p.json", "{}");
  EXPECT_THAT(space.sh(kRun).err, HasSubstr("- must have a rollback"));
}

TEST(Approvals, AFindingBecomesALaneOnlyAsItWasApproved) {
  const GateSpace space;
  const std::string run = "lane run --allow-empty --finding ../finding -- sh -c 'cat $LANE_BRIEF'";
  space.write("../finding", "The parser leaks.\n");
  space.ok("lane approve correction ../finding --ask");
  EXPECT_THAT(space.sh(run).err, HasSubstr("is not approved"));
  space.ok("lane approve correction ../finding");
  EXPECT_THAT(space.ok(run), HasSubstr("The parser leaks."));
  EXPECT_EQ(space.json("lane approve list last --json")[0]["class"], "correction");
  space.ok("echo 'So delete it.' >>../finding");
  EXPECT_THAT(space.sh(run).err, HasSubstr("has changed since it was approved"));
}

TEST(Approvals, ALaneCannotGiveOne) {
  const GateSpace space;
  space.write("p.json", R"({"env": {"keep": "A_TOKEN"}})");
  const auto approve =
      concat("LANEKEEP_HOME=", space.state(), ' ', space.install().bin("lane"), " approve plan p.json");
  space.lane("a", "--read " + space.install().root, approve + " >said 2>&1 || true");
  EXPECT_THAT(space.read("said"), ::testing::AnyOf(StartsWith("lane: "), StartsWith("approved")));  // It ran.
  const std::string run = "lane run --allow-empty --policy p.json -- true";
  EXPECT_THAT(space.sh(run).err, HasSubstr("is not approved"));
  space.ok(concat(approve, "; ", run));
}

}  // namespace
}  // namespace lanekeep::test
