// `lane undo`, after real lanes in place and in a work tree of their own.
#include <csignal>

#include "tests/support/lane_space.hpp"
#include "tests/transfer/trip.hpp"

namespace lanekeep::test {
namespace {

class Undo : public ::testing::Test, protected LaneSpace {
 protected:
  void run_lane(const std::string& flags, const std::string& script, int status = 0) {
    write("../script", script);
    ASSERT_THAT(sh(concat("lane run --name one ", flags, " -- sh -ec \"$(cat ../script)\"")), Exits(status));
  }
};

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

TEST_F(Undo, NamesTheIgnoredFilesThatItCannotPutBack) {
  ok("echo '*.log' >>.gitignore; echo old >a.log; mkdir build; echo old >build/out");
  run_lane("", "echo lane >a.log; echo lane >build/out; echo lane >README.md");
  const auto said = ok("lane undo one 2>&1");
  EXPECT_THAT(said, HasSubstr("cannot be put back: a.log"));
  EXPECT_THAT(said, HasSubstr("ignored folders: build"));
  EXPECT_EQ(read("a.log") + read("README.md"), "lane\nsample\n");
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

TEST_F(Undo, CoversEveryRunOfAResumedLaneInItsOwnWorkTree) {
  run_lane("--worktree", "echo first >>README.md");
  ok("lane resume one -- sh -c 'echo second >added'; echo mine >>README.md");
  const std::string tree = last().at("worktree");
  ok("lane undo one");
  EXPECT_EQ(ok(concat("git -C ", tree, " status -s")), "");
  EXPECT_EQ(read("README.md"), "sample\nmine\n");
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

}  // namespace
}  // namespace lanekeep::test
