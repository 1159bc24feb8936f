// Undo destroys nothing, and `lane redo` brings all of it back.
#include "tests/lane/workspace/undo_space.hpp"

namespace lanekeep::test {
namespace {

class Redo : public ::testing::Test, protected UndoSpace {};

constexpr const char* kWorkOfEveryKind =
    R"sh(echo lane >>README.md; chmod 640 README.md; mv src/main.c src/moved.c
    rm -r folder file; echo lane >folder; mkdir -p file/deep made/empty shut; echo lane >file/deep/a
    ln -s nowhere link; mkfifo pipe; echo lane >"$(printf 'odd\n\377')"; echo lane >run; chmod 750 run
    rmdir was-empty; chmod 600 same; truncate -s 1M holes; echo lane >shut/a; chmod 500 shut; chmod 700 made)sh";
constexpr const char* kBeforeThatWork =
    "mkdir -p folder/deep was-empty; echo a >folder/deep/a; echo a >file; echo a >same";

using RedoForEachUser = ::testing::TestWithParam<User>;
FOR_EACH_USER(RedoForEachUser);

TEST_P(RedoForEachUser, BringsBackWorkOfEveryKindFromAnyFolder) {
  UndoSpace space(GetParam());
  space.ok(kBeforeThatWork);
  const auto before = space.listing();
  space.run_lane("", kWorkOfEveryKind);
  const auto after = space.listing(), standing = space.standing();
  for (int round = 0; round < 2; ++round) {
    EXPECT_THAT(space.ok("cd src; lane undo one 2>&1"), HasSubstr("to have them again: lane redo one\n"));
    EXPECT_EQ(space.listing(), before);
    space.ok("cd /; umask 077; lane redo one");
    EXPECT_EQ(space.listing(), after);
    EXPECT_EQ(space.standing(), standing);
  }
  EXPECT_EQ(space.reversals(), "undo redo undo redo\n");
  EXPECT_THAT(space.ok("lane redo one 2>&1; ls $LANEKEEP_HOME/lanes/one/undone"),
              ::testing::EndsWith("nothing to redo\n"));
}

TEST_P(RedoForEachUser, WorksWithTheStateOnAnotherFileSystem) {
  UndoSpace space(GetParam());
  const auto elsewhere = must(TempFolder::make("/dev/shm/lanekeep-test-"));
  ASSERT_EQ(::chmod(elsewhere.path().c_str(), 0777), 0);
  space.environment["LANEKEEP_HOME"] = elsewhere.path() + "/state";
  ASSERT_EQ(space.ok(concat("stat -c %d . ", elsewhere.path(), " | uniq | wc -l")), "2\n");
  space.ok(kBeforeThatWork);
  const auto before = space.listing();
  space.run_lane("", concat(kWorkOfEveryKind,
                            "; echo lane >closed; chmod 0 closed; echo start >huge; truncate -s 1100M huge"));
  const auto after = space.listing();
  space.ok("lane undo one");
  EXPECT_EQ(space.listing(), before);
  space.ok("lane redo one");
  EXPECT_EQ(space.listing(), after);
  EXPECT_EQ(space.ok("head -n 1 huge; stat -c %s huge; du -m huge; chmod 600 closed; cat closed"),
            "start\n1153433600\n1\thuge\nlane\n");
}

TEST_F(Redo, MakesTheLaneFitToCommitAgainAndTellsBuildToolsOfIt) {
  run_lane("", "echo lane >>README.md; touch -d 2001-01-01 README.md");
  ok("lane undo one");
  const auto report = json("lane redo last --json");
  EXPECT_EQ(report.at("redone"), true);
  EXPECT_EQ(report.at("state"), "ready");
  EXPECT_EQ(report.at("restored"), Json::array({"README.md"}));
  EXPECT_EQ(ok("find README.md -newermt 2002-01-01"), "README.md\n");
  EXPECT_EQ(ok("lane commit one --brief-met -m x >/dev/null; git status -s; git show HEAD:README.md"),
            "sample\nlane\n");
}

TEST_F(Redo, RefusesOverNewerWorkAndChangesNothing) {
  run_lane("", "echo lane >>README.md; echo lane >added; echo lane >also; rm src/main.c");
  const auto after = listing();
  ok("lane undo one; echo mine >>src/main.c; echo mine >added");
  const auto edited = listing();
  const auto refused = sh("lane redo one --json");
  EXPECT_THAT(refused, Exits(125));
  EXPECT_EQ(must(parse_json(refused.out)).at("conflicts"), Json::array({"added", "src/main.c"}));
  EXPECT_EQ(listing(), edited);
  EXPECT_EQ(last().at("state"), "completed");

  ok("echo lane >added; git checkout -q src; lane redo one");
  EXPECT_EQ(listing(), after);
}

TEST_F(Redo, AfterSeveralUndosBringsBackAllOfThemAndTheFirstVerdict) {
  for (const std::string place : {"", "--worktree"}) {
    run_lane(place + " --own src", "echo lane >>src/main.c; echo lane >>README.md; mkdir new; touch new/a",
             1);
    const std::string tree = last().at("worktree");
    const auto after = listing(tree), failed = standing();
    ok("lane undo one --unowned; lane redo one");
    EXPECT_EQ(listing(tree) + standing(), after + failed);
    ok("lane undo one --unowned; lane undo one; lane redo one");
    EXPECT_EQ(listing(tree) + standing(), after + failed);
    ok("lane amend one --own README.md --own new; lane commit one --brief-met -m x");
    EXPECT_EQ(ok(concat("git -C ", tree, " status -s")), "");
    ok("lane discard one; git reset -q --hard $(git rev-list --max-parents=0 HEAD)");
  }
}

TEST_F(Redo, AfterTheRestWasCommittedBringsBackOnlyTheFiles) {
  run_lane("--own src", "echo lane >>src/main.c; echo lane >stray", 1);
  ok("lane undo one --unowned; lane commit one --brief-met -m x");
  const auto committed = standing();
  EXPECT_EQ(json("lane redo one --json").at("keeps_verdict"), true);
  EXPECT_EQ(ok("git status -s"), "?? stray\n");
  EXPECT_EQ(standing(), committed);
}

TEST_F(Redo, KeepsWhatWasUndoneBeforeAResumeForAnotherRedo) {
  run_lane("", "echo first >first");
  ok("lane undo one; lane resume one -- sh -c 'echo second >second'; lane undo one");
  EXPECT_EQ(json("lane redo one --json").at("more_to_redo"), true);
  EXPECT_EQ(ok("git status -s"), "?? second\n");
  EXPECT_EQ(ok("lane redo one; git status -s"), "?? first\n?? second\n");
}

TEST_F(Redo, RefusesWhileAnotherLaneHoldsThePaths) {
  run_lane("--worktree --own src", "echo lane >>src/main.c");
  ok("lane undo one; lane run --name two --worktree --own src -- sh -c 'echo two >>src/main.c'");
  EXPECT_THAT(sh("lane redo one").err, HasSubstr("nothing was redone: the ready lane two also owns"));
  EXPECT_EQ(json("lane discard two --force; lane redo one --json").at("state"), "ready");
}

TEST_F(Redo, FillsAVmLanesResultAgainBeforeAndAfterItIsApplied) {
  const auto before = listing();
  run_as_vm_lane("--own src", "echo lane >src/new; ln -s new src/link; rm src/main.c; echo lane >stray", 1);
  const auto failed = standing();
  ok("lane undo one --unowned; lane undo one; lane redo one");
  EXPECT_EQ(standing(), failed);
  EXPECT_THAT(sh("lane apply one"), Exits(125));
  EXPECT_EQ(listing(), before);

  EXPECT_EQ(ok("lane amend one --own stray; lane apply one; git status -s"),
            " D src/main.c\n?? src/link\n?? src/new\n?? stray\n");
  const auto applied = listing();
  ok("lane undo one");
  EXPECT_EQ(listing(), before);
  ok("lane redo one");
  EXPECT_EQ(listing(), applied);
  ok("lane undo one");
  EXPECT_EQ(listing(), before);
}

TEST_F(Redo, PutsNothingIntoAResultThatItsVerdictDoesNotCover) {
  run_as_vm_lane("--own src", "echo lane >src/new; echo lane >stray", 1);
  ok("lane undo one --unowned; lane apply one");
  EXPECT_THAT(sh("lane redo one").err, HasSubstr("/undone/1/1/before/result/files"));
  EXPECT_EQ(ok("git status -s; cat $LANEKEEP_HOME/lanes/one/undone/1/1/before/result/files/stray"),
            "?? src/new\nlane\n");
}

TEST_F(Redo, AHugeFileThatTheLaneMovedGoesBackWhereItWas) {
  ok("echo data/ >>.gitignore; mkdir data; for f in data/weights untracked; do echo $f >$f; truncate -s "
     "1100M $f; done");
  const auto before = listing();
  run_lane("", "mv data/weights untracked src");
  ok("lane undo one; lane redo one; test -e src/weights; test ! -e untracked; lane undo one; lane discard "
     "one");
  EXPECT_EQ(listing(), before);
  EXPECT_EQ(ok("head -qn 1 data/weights untracked"), "data/weights\nuntracked\n");
}

TEST_F(Redo, DiscardAndPruneSpareTheOnlyCopyOfAFileThatNoPatchHolds) {
  ok("echo data/ >>.gitignore; mkdir data; cd data; touch $(seq 200); echo precious >weights; truncate -s "
     "1100M weights");
  run_lane("", "mv data/weights src");
  const std::string copy = json("lane undo one --json").at("only_copies").at(0);
  const auto refused = sh("lane discard one");
  EXPECT_THAT(refused, Exits(125));
  EXPECT_THAT(refused.err, HasSubstr(copy));
  EXPECT_EQ(json("lane prune --older-than 0s --json").at("kept"), Json::array({"one"}));
  EXPECT_EQ(ok(concat("mv ", copy, " data; lane discard one; head -n 1 data/weights")), "precious\n");
}

TEST_F(Redo, MemoryDoesNotGrowWithAFilesSize) {
  constexpr std::uint64_t kMostKiB = 48 << 10;
  run_as_vm_lane("--own src", "head -c 64M /dev/urandom >src/large; echo lane >stray", 1);
  for (const auto* command :
       {"undo one --unowned", "redo one", "undo one --unowned", "apply one", "undo one", "redo one"}) {
    const auto peak = ok(concat("/usr/bin/time -o ../peak -f %M lane ", command, "; cat ../peak"));
    EXPECT_LT(parse_number(trim(peak)).value_or(kMostKiB), kMostKiB) << command;
  }
  EXPECT_EQ(ok("stat -c %s src/large"), "67108864\n");
}

}  // namespace
}  // namespace lanekeep::test
