// `lane undo`, after real lanes in place and in a work tree of their own.
#include <csignal>

#include "tests/lane/workspace/trip.hpp"
#include "tests/lane/workspace/undo_space.hpp"

namespace lanekeep::test {
namespace {

class Undo : public ::testing::Test, protected UndoSpace {};

TEST_F(Undo, PutsBackTheOperatorsUncommittedAndUntrackedWork) {
  ok(R"sh(echo staged >>README.md; git add README.md; echo unstaged >>README.md; echo mine >untracked
          seq 99 >old-name; mkdir folder; echo a >folder/a; echo a >file; ln -s src link; echo a >run; chmod +x run
          echo a >"$(printf 'odd\n\377')")sh");
  const auto before = contents_of(repo());
  const auto status = ok("git status -s");
  run_lane(
      "",
      R"(echo lane >README.md; rm -r untracked folder file link odd*; mv old-name src/new-name; chmod -x run
                  echo b >folder; mkdir -p file/deep link; echo b >file/deep/b; echo b >link/b; mkfifo pipe)");
  EXPECT_THAT(sh("cd /; lane undo one"), Exits(0));
  EXPECT_EQ(contents_of(repo()), before);
  EXPECT_EQ(ok("git status -s"), status);
  EXPECT_THAT(ok("lane log one --verify >/dev/null; lane log one --json"), HasSubstr(R"("type":"undo")"));
}

TEST_F(Undo, LeavesNewerWorkElsewhereAndCanBeRedoneFromTheDiff) {
  run_lane("", "echo lane >>README.md");
  ok("echo mine >>src/main.c; git commit -qm mine src; echo mine >notes");
  const auto report = json("lane undo last --json");
  EXPECT_EQ(report.at("restored"), Json::array({"README.md"}));
  EXPECT_EQ(report.at("state"), "completed");
  EXPECT_EQ(ok("git status -s; tail -n 1 src/main.c"), "?? notes\nmine\n");

  ok("lane diff one | git apply");
  EXPECT_THAT(ok("lane undo one 2>&1"), HasSubstr("nothing to undo"));
  EXPECT_EQ(read("README.md"), "sample\nlane\n");
}

TEST_F(Undo, RefusesOverNewerEditsAndChangesNothing) {
  run_lane("", "echo lane >README.md; echo lane >added; echo lane >also; rm src/main.c");
  ok("echo LANE >README.md; chmod +x added; echo mine >src/main.c");
  const auto before = contents_of(repo());
  const auto refused = sh("lane undo one --json");
  EXPECT_THAT(refused, Exits(125));
  EXPECT_EQ(must(parse_json(refused.out)).at("conflicts"), Json::array({"README.md", "added", "src/main.c"}));
  EXPECT_EQ(contents_of(repo()), before);

  // The same bytes again, or the baseline's, are no newer work.
  ok("echo lane >README.md; rm added; git checkout -q src; lane undo one");
  EXPECT_EQ(ok("git status -s"), "");
}

TEST_F(Undo, FollowsNoSymlinkThatTheLanePlanted) {
  ok("mkdir ../outside; echo canary >../outside/main.c; echo canary >../outside/file");
  const auto before = contents_of(repo());
  run_lane("", "rm -r src; ln -s ../outside src; ln -sf ../outside/file README.md");
  ok("lane undo one");
  EXPECT_EQ(contents_of(repo()), before);
  EXPECT_THAT(contents_of(root() + "/outside"), ElementsAre("file = canary\n", "main.c = canary\n"));
}

TEST_F(Undo, OfTheUnownedPathsTurnsANearMissIntoAPass) {
  ok("seq 99 >src/list");
  run_lane("--own 'src/**'",
           "echo lane >>src/main.c; echo lane >>README.md; echo lane >stray; mv src/list moved", 1);
  EXPECT_EQ(json("lane undo one --unowned --json").at("restored"),
            Json::array({"README.md", "moved", "src/list", "stray"}));
  EXPECT_EQ(ok("git status -s"), " M src/main.c\n?? src/list\n");
  EXPECT_EQ(ok("lane diff one --json | jq -c '[.state, .verdict.code, .changes[].path]'"),
            "[\"ready\",0,\"src/main.c\"]\n");
  sh("lane undo one --unowned");
  EXPECT_THAT(read(state() + "/lanes/one/before-undo.patch"), HasSubstr("stray"));

  ok("echo mine >>README.md; lane undo one");
  EXPECT_EQ(ok("git status -s"), " M README.md\n?? src/list\n");
}

TEST_F(Undo, OfTheUnownedPathsCountsNoneOfTheOperatorsLaterEditsAsTheLanes) {
  run_lane("--own 'src/**'",
           "echo lane >>src/main.c; echo lane >'src/a b'; ln -sf x README.md; echo a >'odd\"'", 1);
  ok("cp src/main.c ../judged; echo mine >>src/main.c; echo mine >src/mine; echo mine >notes");
  EXPECT_THAT(ok("lane undo one --unowned 2>&1"), HasSubstr("PASS: 2 changed path(s)"));
  EXPECT_EQ(ok("lane diff one | git apply --numstat"), "1\t0\tsrc/a b\n1\t0\tsrc/main.c\n");
  EXPECT_THAT(sh("lane commit one --brief-met -m x").out, HasSubstr("changed since they were checked"));

  ok("cp ../judged src/main.c; echo mine >>README.md; lane amend one --own other; lane commit one "
     "--brief-met -m x");
  EXPECT_EQ(ok("git status -s"), " M README.md\n?? notes\n?? src/mine\n");
}

TEST_F(Undo, OfTheUnownedPathsLeavesTheFoldersAndPermissionsThatTheLaneOwns) {
  ok("mkdir gone src/gone; chmod 600 README.md src/main.c");
  run_lane("--own src",
           "rmdir gone src/gone; mkdir made src/made; chmod 644 README.md src/main.c; touch src/a");
  EXPECT_EQ(json("lane undo one --unowned --json").at("side_effects"),
            Json::array({"README.md", "gone/", "made/"}));
  EXPECT_EQ(ok("ls . src | xargs; stat -c %a README.md src/main.c"),
            ".: README.md gone src src: a made main.c\n600\n644\n");
  EXPECT_EQ(last().at("state"), "ready");
}

TEST_F(Undo, LeavesTheFoldersAndPermissionsThatTheOperatorChose) {
  run_lane("", "echo lane >README.md; mkdir made; chmod 777 src");
  ok("mkdir between; chmod 600 .gitignore; lane resume one -- true");
  ok("mkdir after; echo mine >made/mine; chmod 600 README.md; chmod 700 src; lane undo one");
  EXPECT_EQ(ok("ls . made | xargs; cat README.md; stat -c %a README.md .gitignore src"),
            ".: README.md after between made src made: mine\nsample\n600\n600\n700\n");
}

TEST_F(Undo, HasItsFilesOnTheDiskBeforeItMovesThemAndTheMovesBeforeItEnds) {
  run_lane("", "echo lane >src/main.c");
  const auto calls = ok(R"sh(strace -y -o ../calls -e trace='fsync,/^rename' lane undo one 2>/dev/null
      sed -nE 's/^fsync.*\/(new-0|src)>.*/sync-\1/p; s/^rename.*"(old-0|new-0)".*/move-\1/p; s/^rename.*\/(moving|done)"\).*/\1/p' ../calls | xargs)sh");
  // The first `src` is the folder that keeps the lane's version.
  EXPECT_THAT(calls, StartsWith("sync-new-0 sync-src moving move-old-0 move-new-0 sync-src done"));
}

TEST_F(Undo, CoversEveryRunOfAResumedLaneInItsOwnWorkTree) {
  run_lane("--worktree", "echo first >>README.md");
  ok("lane resume one -- sh -c 'echo second >added'; echo mine >>README.md");
  const std::string tree = last().at("worktree");
  ok("lane undo one");
  EXPECT_EQ(ok(concat("git -C ", tree, " status -s")), "");
  EXPECT_EQ(read("README.md"), "sample\nmine\n");
}

TEST_F(Undo, OfALaneThatStaysFailedOffersNoStepThatNeedsItsWork) {
  run_lane("", "touch a; git add a", 3);
  ok("lane undo one");
  EXPECT_THAT(ok("lane show one"), HasSubstr("next      lane report one\nor        lane discard one\n"));
  EXPECT_THAT(sh("lane amend one --waive-refusals").err, HasSubstr("one was undone"));
}

TEST_F(Undo, KnowsAHugeFileWithoutReadingIt) {
  run_lane("", "truncate -s 2G huge");
  ok("lane undo one");
  EXPECT_FALSE(exists("huge"));
}

TEST_F(Undo, RefusesALaneThatIsRunningOrReachedNoVerdict) {
  auto lane = start_idle("--name one");
  EXPECT_THAT(sh("lane undo one").err, HasSubstr("is running"));
  lane.signal(SIGKILL);
  must(lane.wait());
  EXPECT_THAT(sh("lane undo one").err, HasSubstr("lane resume one -- true"));
  ok("echo left >behind; lane resume one -- true; lane undo one");
  EXPECT_FALSE(exists("behind"));
}

using ExactUndo = LaneForEachUser;
FOR_EACH_USER(ExactUndo);

TEST_P(ExactUndo, BringsBackPermissionsAndFoldersAndRemovesThoseThatTheLaneMade) {
  space.write("../prepare", R"(mkdir -p private/empty/deeper sealed open emptied was-empty
      for f in key changed loosened run private/a sealed/a open/a emptied/a; do echo $f >$f; done
      chmod 600 key changed loosened; chmod 2710 private; chmod 744 run; chmod 400 sealed/a; chmod 500 sealed)");
  space.write("../work", R"(chmod 700 sealed; rm -rf key private sealed emptied/a; echo lane >changed
      chmod 666 changed loosened run; mkdir -p made/empty shut; touch was-empty/a open/b shut/a; chmod 555 open shut .)");
  const auto* listing =
      "find . -name .git -prune -o -printf '%p %y %m %u %g\\n' | sort; grep -r . --exclude-dir=.git . | sort";
  for (const std::string place : {"", "--worktree"}) {
    space.write("../p.json", R"({"setup": "sh -e prepare"})");
    space.ok("cp ../prepare ../work .; git add prepare work; git commit -qm scripts --allow-empty");
    space.ok(concat("lane run --allow-empty --policy ../p.json ", place, " -- true"));
    const auto there = concat("cd ", space.last().at("worktree").get<std::string>(), "; ");
    const auto before = space.ok(there + listing);
    space.ok("lane resume last -- sh -e work");
    ASSERT_NE(space.ok(there + listing), before);
    space.ok("umask 077; lane undo last");
    EXPECT_EQ(space.ok(there + listing), before) << place;
  }
}

TEST_P(ExactUndo, ReachesALaneThatChangedNothingThatGitSees) {
  space.ok("chmod 600 README.md");
  EXPECT_THAT(space.sh("lane run -- sh -c 'mkdir made; chmod 644 README.md'"), Exits(2));
  EXPECT_THAT(space.ok("lane undo last 2>&1"),
              HasSubstr("put back folders and permissions: README.md, made/"));
  EXPECT_EQ(space.ok("ls | xargs; stat -c %a README.md"), "README.md src\n600\n");
}

}  // namespace
}  // namespace lanekeep::test
