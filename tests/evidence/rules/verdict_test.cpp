#include "evidence/verdict.hpp"

#include "evidence/host_run.hpp"
#include "tests/support/workspace.hpp"

namespace lanekeep::evidence {
namespace {

using namespace test;

Findings with_changes(const Strings& paths) {
  Findings findings;
  for (const auto& path : paths) findings.changes.push_back({.path = path});
  return findings;
}

TEST(Verdict, GitBoundaryComesFirstWithItsFixedWordsInOrder) {
  auto findings = with_changes({"stray"});
  findings.git_reasons = {"HEAD changed", "index has staged entries", "hooks changed"};
  RefusalTally refusals;
  refusals.add({.argv = {"-C", "src", "add", "."}});
  refusals.add({.subcommand = "commit"});
  refusals.add({.subcommand = "commit"});
  const auto verdict = judge(findings, refusals, {});
  EXPECT_EQ(verdict.code, VerdictCode::kGitBoundary);
  EXPECT_EQ(verdict.summary,
            "FAIL: Git boundary violation: HEAD changed, index has staged entries, "
            "git guard recorded 3 non-read refusal(s): add, commit, hooks changed");
  EXPECT_THAT(verdict.reasons, Contains("ownership violation: stray"));
}

TEST(Verdict, OnlyAWriteLaneMustChangeSomething) {
  EXPECT_EQ(judge({}, {}, {LaneKind::kWrite}).summary, "FAIL: write lane produced no changes");
  for (const auto kind : {LaneKind::kWriteOrNothing, LaneKind::kReadReview}) {
    EXPECT_EQ(judge({}, {}, {kind}).summary, "PASS: 0 changed path(s), all within owned_paths");
  }
}

TEST(Verdict, AReviewLaneOwnsNothing) {
  EXPECT_EQ(judge(with_changes({"a"}), {}, {LaneKind::kReadReview, {"**"}}).code, VerdictCode::kOwnership);
}

TEST(Verdict, BothEndsOfARenameMustBeOwned) {
  const Findings findings{.changes = {{.path = "new/a", .kind = ChangeKind::kRenamed, .old_path = "old/a"}}};
  EXPECT_THAT(judge(findings, {}, {.owned = {"new"}}).unowned, ElementsAre("old/a"));
  EXPECT_THAT(judge(findings, {}, {.owned = {"old"}}).unowned, ElementsAre("new/a"));
  EXPECT_THAT(judge(findings, {}, {.owned = {"old", "new"}}).summary, StartsWith("PASS: 2 changed"));
}

TEST(Verdict, LockfilesGetNoPassAndTheFlagToAddIsGiven) {
  const auto verdict =
      judge(with_changes({"db/migrations/1 up.sql", "package-lock.json", "src/a"}), {}, {.owned = {"src"}});
  EXPECT_EQ(verdict.summary, "FAIL: ownership violation: 'db/migrations/1 up.sql' package-lock.json");
  EXPECT_THAT(verdict.notes, Contains(HasSubstr("--own 'db/migrations/1 up.sql' --own package-lock.json")));
}

TEST(Verdict, ManyViolationsGiveAShortMessageAndAFullList) {
  Strings paths;
  for (int i = 0; i < 1000; ++i) paths.push_back(concat("gen/api/", i));
  const auto verdict = judge(with_changes(paths), {}, {});
  EXPECT_THAT(verdict.summary, HasSubstr(" and 800 more"));
  EXPECT_EQ(verdict.unowned.size(), 1000);
  EXPECT_THAT(verdict.notes, ElementsAre(::testing::EndsWith("add: --own 'gen/api/**'")));
}

TEST(Verdict, ARefusedReadFailsOnlyAStrictLog) {
  RefusalTally refusals;
  refusals.add({.read_intent = true});
  const auto verdict = judge({}, refusals, {LaneKind::kReadReview});
  EXPECT_EQ(verdict.code, VerdictCode::kPass);
  EXPECT_THAT(verdict.notes, ElementsAre("INFO: git guard refused 1 read-only command(s)"));
  EXPECT_EQ(judge({}, refusals, {LaneKind::kReadReview, {}, true}).code, VerdictCode::kGitBoundary);
}

TEST(Verdict, NothingFromALaneSteersATerminal) {
  auto findings = with_changes({"a\x1B[2J\nPASS"});
  findings.changes[0].flag = "CI";
  findings.ignored = findings.changes;
  findings.unexamined = findings.notes = {"\x1B\n"};
  for (const auto& reasons : {Strings{}, Strings{"\x1B\n"}}) {
    findings.git_reasons = reasons;
    const auto verdict = judge(findings, {}, {});
    const auto text = verdict.summary + join(verdict.reasons, "") + join(verdict.notes, "");
    EXPECT_EQ(text.find_first_of("\x1B\n"), std::string::npos) << text;
  }
}

TEST(HostRun, PlacesAreKnownAtAnyDepthAndInAnyCase) {
  for (const auto* path :
       {".envrc", "app/.envrc", ".VSCode/tasks.json", ".github/workflows/ci.yml", "Jenkinsfile",
        ".claude/settings.local.json", ".husky/_/pre-commit", "tools/hooks/pre-push"}) {
    EXPECT_NE(runner_of(path, "tools/hooks"), "") << path;
  }
  for (const auto* path :
       {"a.envrc", ".envrc.example", ".github/README.md", ".claude/notes", "tools/hooks.md"}) {
    EXPECT_EQ(runner_of(path, "tools/hooks"), "") << path;
  }
  EXPECT_NE(runner_below("tools", "tools/hooks"), "");
  EXPECT_NE(runner_below("web/.claude", ""), "");
  EXPECT_EQ(runner_below(".claude/worktrees", ""), "");
}

}  // namespace
}  // namespace lanekeep::evidence
