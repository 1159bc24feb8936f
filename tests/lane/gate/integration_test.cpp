// From plans to integrated commits, and each condition of the integration gate, broken alone.
#include "tests/lane/gate/gate_space.hpp"

namespace lanekeep::test {
namespace {

TEST(ThreeLanes, GoFromPlanToIntegratedCommits) {
  const GateSpace space;
  space.ok("mkdir ../notes");
  for (const std::string part : {"lexer", "parser", "docs"}) {
    space.write(concat("../", part, ".json"),
                concat(R"({"name": ")", part, R"(", "own": ")", part, R"(", "files": {"read": "../notes"},
        "tests": "test -s )",
                       part, R"(/new", "integration": {"tests": "cat lexer/new parser/new docs/new"}})"));
    const auto run = concat("lane run --policy ../", part, ".json --worktree -- true");
    EXPECT_THAT(space.sh(run).err, HasSubstr("is not approved"));
    space.ok(concat("lane approve plan ../", part, ".json"));
  }
  // The third is still running while the first two are committed.
  const auto work = [](const std::string& part, const std::string& first) {
    return concat("exec lane run --policy ../", part, ".json --worktree -- sh -c '", first, "mkdir ", part,
                  "; echo done >", part, "/new'");
  };
  auto waiting =
      space.shell(work("docs", "touch started; until [ -e go ]; do sleep 0.05; done; rm go started; "));
  waiting.streams = {-1, -1, -1};
  auto docs = must(spawn(waiting));
  wait_until([&] { return space.exists("../state/lanes/docs/tree/started"); });
  for (const auto* part : {"lexer", "parser"}) space.ok(work(part, ""));
  EXPECT_THAT(space.sh("lane run --worktree --own lexer -- true").err, HasSubstr("also owns"));
  for (const auto* part : {"lexer", "parser"}) space.commit(part);
  space.ok("touch ../state/lanes/docs/tree/go");
  ASSERT_EQ(must(docs.wait()), 0);
  space.commit("docs");
  space.ok("lane run --worktree --allow-empty --own lexer -- true");  // Its paths are free again.

  space.ok(
      "git switch -qc release; git merge -q --no-edit lane/lexer lane/parser lane/docs; git switch -q main");
  EXPECT_THAT(space.sh("lane approve merge release").err,
              HasSubstr("has not been through the integration gate"));
  space.ok(
      "git rev-parse release >../verified; lane gate integration lexer parser docs --candidate release "
      "--verification ../verified");
  EXPECT_THAT(space.sh("lane approve merge release --check"), Exits(1));
  space.ok("lane approve merge release; lane approve merge release --check; git merge -q --ff-only release");

  EXPECT_EQ(
      space.ok(
          "git log --format='%(trailers:key=Lane-Run,valueonly)' | grep . | sort; git status --porcelain"),
      "docs\nlexer\nparser\n");
  EXPECT_EQ(space.ok("lane log parser --verify >&2; lane approve list parser --json | jq -r '.[] | .class + "
                     "\" \" + .decision'"),
            "plan yes\nmerge yes\n");
}

class IntegrationGate : public ::testing::Test {
 protected:
  // Commits a lane's work, and returns the command that would pass if the policy asked for nothing.
  std::string land(const std::string& policy, const std::string& work = "echo x >>README.md") {
    space.lane("a", "", work, policy);
    space.commit("a");
    space.write("../verified", space.head());
    return "lane gate integration a --verification ../verified";
  }

  GateSpace space;
};

TEST_F(IntegrationGate, NeedsEveryLanesCommitInTheCandidate) {
  const auto gate = land("");
  space.lane("b", "--worktree", "echo x >new");
  space.expect_only(gate + " b", "commits", "b has no commit");
  space.commit("b");
  space.expect_only(gate + " b", "commits", "of b is not in HEAD");
  EXPECT_THAT(space.sh("lane approve merge main").err, HasSubstr("failed the integration gate: the commit"));
}

TEST_F(IntegrationGate, RunsTheTestsOnTheCandidateAndNotOnTheWorkTree) {
  const auto gate = land(R"("integration": {"tests": "test -e fix"})");
  space.ok("touch fix");
  space.expect_only(gate, "tests", "`test -e fix` exited 1");
  space.ok("git add fix; git commit -qm fix; git rev-parse HEAD >../verified; " + gate);
  space.expect_only(gate + " --test 'exit 4'", "tests", "`exit 4` exited 4");
}

TEST_F(IntegrationGate, MigrationsMustLeaveNoDiff) {
  space.expect_only(land(R"("integration": {"migrations": "touch 0002.sql"})"), "migrations",
                    "changed 0002.sql");
}

TEST_F(IntegrationGate, GeneratedFilesMustLeaveNoDiff) {
  const auto gate = land(R"("integration": {"generated": "wc -l <README.md >count"})");
  space.expect_only(gate, "generated", "changed count");
  space.ok("wc -l <README.md >count; git add count; git commit -qm count; git rev-parse HEAD >../verified; " +
           gate);
}

TEST_F(IntegrationGate, DocsAreUpdatedOrDeclaredNotNeeded) {
  const auto gate = land(R"("integration": {"docs": "manual"})");
  space.expect_only(gate, "docs", "nothing in manual has changed");
  space.ok(gate + " --docs-not-needed 'only a typo'");
}

TEST_F(IntegrationGate, AConsequentialPlanNeedsARollback) {
  space.write("../a.json", R"({"consequential": true})");
  space.ok("lane approve plan ../a.json --rollback 'restore the dump'");
  const auto gate = land(R"("consequential": true)");
  space.expect_only(gate, "rollback", "the plan of a is consequential");
  space.ok(gate + " --rollback 'git revert'");
  EXPECT_EQ(space.json("lane approve merge HEAD --json")["rollback"], "git revert");
}

TEST_F(IntegrationGate, NeedsAVerificationOfThatCommitUnlessInShadowMode) {
  const auto gate = land("");
  space.expect_only("lane gate integration a", "verification", "there is none");
  space.ok("git rev-parse HEAD~ >../verified");
  space.expect_only(gate, "verification", "does not name the candidate");
  EXPECT_THAT(space.ok(gate + " --shadow"), HasSubstr("shadow  a verification record exists"));
}

TEST_F(IntegrationGate, AMergeApprovalLapsesWhenTheBranchMoves) {
  land(R"("integration": {"shadow": true})");
  space.ok(
      "lane gate integration a; lane approve merge HEAD; lane approve merge main --check; lane approve merge "
      "main --deny");
  EXPECT_THAT(space.sh("lane approve merge main --check"), Exits(1));
  space.ok("lane approve merge main; git commit -q --allow-empty -m more");
  const auto checked = space.sh("lane approve merge main --check");
  EXPECT_THAT(checked, Exits(1));
  EXPECT_THAT(checked.out, HasSubstr("has lapsed"));
}

TEST_F(IntegrationGate, ComesBeforeAConsequentialEffect) {
  const auto gate = land("");
  space.environment["SECRET"] = "made-up-0123456789";
  space.write(
      "../deploy.json",
      R"({"secrets": {"name": "TOKEN", "from": "env:SECRET", "commands": "expr * + 1", "consequential": true}})");
  space.ok("lane approve plan ../deploy.json");
  UserTerminal terminal(space.shell(
      "exec lane run --name deploy --read-only --policy ../deploy.json -- lane-exec expr 41 + 1"));
  terminal.wait_for("lane approve runtime deploy:1 --rollback");
  terminal.type("once\r");  // Nobody asked.
  const std::string approve = "lane approve runtime deploy:1";
  EXPECT_THAT(space.sh(approve + " --rollback redeploy").err,
              HasSubstr("has not been through the integration gate"));
  space.ok(gate);
  EXPECT_THAT(space.sh(approve + " --rollback ' '").err, HasSubstr("say how it would be undone"));
  space.ok(approve + " --rollback redeploy");
  terminal.wait_for("42");
  EXPECT_EQ(terminal.finish(), 0);
  EXPECT_EQ(space.json("lane approve list deploy --json").back()["rollback"], "redeploy");
}

}  // namespace
}  // namespace lanekeep::test
