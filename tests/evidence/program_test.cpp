#include "tests/evidence/checked.hpp"

namespace lanekeep::test {
namespace {

class CheckerProgram : public ::testing::Test {
 protected:
  void SetUp() override { space.init_repo(); }
  [[nodiscard]] Captured check(const std::string& words) const {
    return space.sh("lane-evidence check " + words);
  }
  Checked space;
};

void expect_first_line(const Captured& ran, int status, const std::string& line) {
  EXPECT_THAT(ran, Exits(status));
  EXPECT_THAT(status == 0 ? ran.out : ran.err, StartsWith(line));
  EXPECT_EQ(status == 0 ? ran.err : ran.out, "");
}

TEST_F(CheckerProgram, EachVerdictHasItsStatusWordsAndStream) {
  space.snapshot();
  expect_first_line(check("--before $BEFORE . write src"), 2, "FAIL: write lane produced no changes\n");
  expect_first_line(check("--before $BEFORE . read_review"), 0,
                    "PASS: 0 changed path(s), all within owned_paths\n");
  space.lane("echo x >>src/main.c");
  expect_first_line(check("--before=$BEFORE $PWD/ write ./src/"), 0,
                    "PASS: 1 changed path(s), all within owned_paths\n");
  expect_first_line(check("--before $BEFORE . write docs"), 1, "FAIL: ownership violation: src/main.c\n");
  expect_first_line(check("--before $BEFORE . read_review src"), 1,
                    "FAIL: ownership violation: src/main.c\n");
  space.lane("git commit -qam x");
  expect_first_line(check("--before $BEFORE . write src"), 3, "FAIL: Git boundary violation: HEAD changed");
}

TEST_F(CheckerProgram, BeforeStateNeedsNoSnapshot) {
  space.environment["STATE"] =
      space.ok(R"sh(printf '{"head":"%s","ref":"refs/heads/main"}' "$(git rev-parse HEAD)")sh");
  const auto run = [&] { return check("--before-state \"$STATE\" . write 'src/*'"); };
  expect_first_line(run(), 2, "FAIL: write lane produced no changes");
  space.lane("echo x >>src/main.c");
  expect_first_line(run(), 0, "PASS: 1 changed");
  space.lane("git add src");
  expect_first_line(run(), 3, "FAIL: Git boundary violation: index has staged entries\n");
  space.lane("git checkout -qb other; git commit -qm x; git init -q inner");
  expect_first_line(
      run(), 3,
      "FAIL: Git boundary violation: HEAD changed, checked-out ref changed, new nested repository inner\n");
  space.lane("rm -rf .git inner; git init -q");
  expect_first_line(check(R"(--before-state '{"head":null,"ref":"refs/heads/main"}' . write '**')"), 0,
                    "PASS: 3 changed");
}

TEST_F(CheckerProgram, TheGuardLogIsJudgedLineByLine) {
  const auto with_log = [&](const std::string& text, const std::string& options = "") {
    space.write("../log", text);
    return check("--git-guard-log ../log " + options + " . read_review");
  };
  const std::string read = R"({"argv":["status"],"read_intent":true})";
  expect_first_line(check("--git-guard-log ../absent . read_review"), 0, "PASS");
  EXPECT_THAT(with_log("\xEF\xBB\xBF" + read + "\r\n\r\n" + read).out,
              HasSubstr("INFO: git guard refused 2 read-only command(s)"));
  expect_first_line(with_log(read, "--strict-log"), 3, "FAIL: Git boundary violation: git guard recorded");
  expect_first_line(
      with_log(read + "\n{\"argv\":[\"add\"]}\n{\"argv\":[\"commit\"],\"read_intent\":false}\n"), 3,
      "FAIL: Git boundary violation: git guard recorded 2 non-read refusal(s): add, commit\n");
  for (const auto* malformed : {"{\"argv\":[\"sta", "[]", R"({"argv":[],"read_intent":"true"})"}) {
    expect_first_line(with_log(malformed), 3, "FAIL: Git boundary violation: git guard recorded 1 non-read");
  }
  space.ok("mkfifo ../fifo; truncate -s 50G ../huge");
  expect_first_line(check("--git-guard-log ../fifo . read_review"), 4, "ERROR: cannot read the guard log");
  EXPECT_THAT(check("--git-guard-log ../huge . read_review"), Exits(3));
}

TEST_F(CheckerProgram, TheRealShimsLogFailsTheLane) {
  space.sh("LANEKEEP_GIT_LOG=../log " + space.install().libexec("git") + " commit -m x");
  expect_first_line(check("--git-guard-log ../log . read_review"), 3,
                    "FAIL: Git boundary violation: git guard recorded 1 non-read refusal(s): commit\n");
}

TEST_F(CheckerProgram, BadUsageIsOneLineAndStatus4) {
  const std::map<std::string, std::string> rows{
      {"", "give snapshot, check or overlap"},
      {"chek . write", "is not snapshot"},
      {"check .", "write or read_review"},
      {"check . src", "write or read_review"},
      {"check --befor x . write", "did you mean --before?"},
      {"check . write --help", "no option --help"},
      {"check . write --before", "needs a value"},
      {"check --before ../none . write", "No such file"},
      {"check --before-state '{' . write", "--before-state takes"},
      {"check --before-state '{}' . write", "--before-state takes"},
      {"check --before a --before-state b . write", "leave out --before-state"},
      {"check . write /src", "is absolute"},
      {"check ../home write", "not in a git repository"},
      {"check ../nowhere write", "No such file"},
      {"snapshot src", "not the root of a work tree"},
      {"snapshot", "takes one WORKTREE"},
      {"snapshot . >/dev/full", "No space left"},
      {"overlap a", "both sides"},
      {"overlap a --with", "both sides"}};
  for (const auto& [words, reason] : rows) {
    const auto ran = space.sh("lane-evidence " + words);
    expect_first_line(ran, 4, "ERROR: ");
    EXPECT_THAT(split(ran.err, '\n'), ElementsAre(HasSubstr(reason))) << words;
  }
  EXPECT_THAT(space.ok("lane-evidence check --help"), HasSubstr("Example:"));
}

TEST_F(CheckerProgram, OverlapPrintsAPathThatShowsIt) {
  const auto ran = space.sh("lane-evidence overlap docs '*.ts' --with 'src\\parser' 'a*'");
  EXPECT_THAT(ran, Exits(1));
  EXPECT_EQ(ran.out, "OVERLAP: '*.ts' and 'a*' both reach a.ts\n");
  EXPECT_THAT(space.sh("lane-evidence overlap a.ts --with a.tsx"), Exits(0));
  EXPECT_EQ(space.ok("lane-evidence overlap --json 'core/*' --with 'core/db/*' | jq -r .path"), "core/db\n");
}

TEST_F(CheckerProgram, ASnapshotThatIsCutForeignOrDamagedIsStatus4) {
  space.snapshot();
  const std::map<std::string, std::string> rows{
      {"true", "is empty"},
      {"head -c 900 $BEFORE", "cut short"},
      {"head -c -2 $BEFORE", "cut short"},
      {"echo '{\"head\":\"x\"}'", "is no snapshot"},
      {"echo '[1]'", "is no snapshot"},
      {"jq '.version = 2' $BEFORE", "another version"},
      {"jq '.head = \"0\"' $BEFORE", "edited"},
      {"jq '.data |= .[:-8]' $BEFORE", "damaged"},
      {"jq '.data |= .[:400] + \"////\" + .[404:]' $BEFORE", "damaged"},
      {"git clone -q . ../other; lane-evidence snapshot ../other", "is a snapshot of"}};
  for (const auto& [script, reason] : rows) {
    space.ok("{ " + script + "; } >../bad");
    const auto ran = check("--before ../bad . read_review");
    expect_first_line(ran, 4, "ERROR: ");
    EXPECT_THAT(ran.err, HasSubstr(reason)) << script;
  }
}

TEST_F(CheckerProgram, ASnapshotSurvivesReformattingAndAPipe) {
  space.snapshot();
  space.ok(R"({ printf '\357\273\277'; jq -S . $BEFORE | sed 's/$/\r/'; } >../saved)");
  EXPECT_THAT(check("--before ../saved . read_review"), Exits(0));
  EXPECT_THAT(space.sh("cat $BEFORE | lane-evidence check --before /dev/stdin . read_review"), Exits(0));
}

TEST_F(CheckerProgram, ASnapshotInTheWorkTreeIsNotBlamedOnTheLane) {
  space.ok("lane-evidence snapshot . >before.json");
  const auto ran = check("--before before.json . read_review");
  EXPECT_THAT(ran, Exits(0));
  EXPECT_THAT(ran.out, HasSubstr("WARNING: the snapshot lies in the work tree"));
}

TEST_F(CheckerProgram, ARepositoryThatCannotBeReadIsStatus4) {
  space.ok("cp -a .git ../good");
  for (const auto* damage : {"truncate -s 100 .git/index", "echo junk >.git/index",
                             "rm .git/index; mkfifo .git/index", "echo junk >.git/HEAD", "rm -rf .git"}) {
    EXPECT_EQ(space.after(concat("echo x >>README.md;", damage)).code, 4) << damage;
    EXPECT_EQ(space.check_without_snapshot().code, 4) << damage;
    space.ok("rm -rf .git; cp -a ../good .git");
  }
  space.ok("git config core.repositoryformatversion 1; git config extensions.future true");
  EXPECT_THAT(space.check_without_snapshot().reasons,
              ElementsAre(HasSubstr("extensions.future, which is unknown")));
}

TEST_F(CheckerProgram, NeitherTheShimNorAGitInTheWorkTreeIsTakenForGit) {
  space.write("git", "#!/bin/sh\ntouch " + space.root() + "/ran\n");
  space.ok("chmod +x git; mkdir ../shim ../link; ln -s $PWD/git ../link/git; cp " +
           space.install().libexec("git") + " ../shim");
  space.environment["LANEKEEP_GIT_LOG"] = space.root() + "/ran";
  space.environment["LANEKEEP_REAL_GIT"] = space.repo() + "/git";
  space.environment["PATH"].insert(
      0, concat(".::", space.repo(), ':', space.root(), "/link:", space.root(), "/shim:"));
  EXPECT_THAT(space.check_without_snapshot().changes, ElementsAre("added git"));
  EXPECT_FALSE(space.exists("../ran"));
  space.ok("git");
  EXPECT_TRUE(space.exists("../ran"));
}

TEST_F(CheckerProgram, GitsOwnVariablesDoNotRedirectIt) {
  space.ok("git init -q ../other; echo x >>README.md");
  space.environment["GIT_DIR"] = space.root() + "/other/.git";
  space.environment["GIT_INDEX_FILE"] = space.environment["GIT_OBJECT_DIRECTORY"] = "/nowhere";
  EXPECT_THAT(space.check_without_snapshot().changes, ElementsAre("modified README.md"));
}

TEST_F(CheckerProgram, ACheckLoadsNeitherLibgit2NorGit) {
  space.environment["LD_DEBUG"] = "files";
  const auto loaded = space.sh("exec lane-evidence snapshot . >$BEFORE").err +
                      space.sh("exec lane-evidence check --before $BEFORE . read_review").err;
  EXPECT_THAT(loaded, HasSubstr("libz.so"));
  EXPECT_THAT(loaded, Not(HasSubstr("libgit2")));
  EXPECT_THAT(loaded, Not(HasSubstr("bin/git")));
}

TEST(AnotherOwner, IsCheckedLikeAnyOther) {
  if (current_user() != User::kRoot) GTEST_SKIP() << "only root can give a repository away";
  const Checked space;
  space.init_repo();
  space.ok("chown -R lanekeep-test .");
  EXPECT_THAT(space.sh("git status").err, HasSubstr("dubious ownership"));
  EXPECT_THAT(space.after("echo x >>README.md").changes, ElementsAre("modified README.md"));
  EXPECT_THAT(space.check_without_snapshot().changes, ElementsAre("modified README.md"));
}

}  // namespace
}  // namespace lanekeep::test
