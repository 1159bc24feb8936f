// Lanes in their own work trees, prepared trees, and follow-ups.
#include <csignal>

#include "common/sys/path.hpp"
#include "tests/support/canary.hpp"
#include "tests/support/lane_space.hpp"

namespace lanekeep::test {
namespace {

using OwnWorktree = LaneForEachUser;
FOR_EACH_USER(OwnWorktree);

TEST(Names, LanesThatStartTogetherEachGetANumber) {
  const LaneSpace space;
  space.write("../p.json", R"({"name": "same"})");
  space.ok("seq 8 | xargs -P 8 -n 1 lane run --read-only --policy ../p.json -- true");
  EXPECT_EQ(space.lane_folders().size(), 8);
}

TEST_P(OwnWorktree, LanesRunSideBySideAndSeeNothingOfEachOther) {
  space.write("README.md", "the operator's own edit\n");
  auto in_place = space.start_idle("--name here --own README.md");
  EXPECT_THAT(space.sh("lane run --own src -- true").err, HasSubstr("add --copy or --worktree"));
  space.ok("cd src; lane run --worktree --name one --own src -- sh -c 'echo one >>main.c; git status'");
  const auto first = space.state() + "/lanes/one/tree";
  EXPECT_EQ(space.ok("git -C " + first + " status --short --branch"), "## lane/one\n M src/main.c\n");
  EXPECT_EQ(space.ok("git status --short"), " M README.md\n");

  const auto look = concat("cat ", first, "/README.md ", space.repo(), "/README.md");
  EXPECT_EQ(space.sh("lane run --worktree --name two --own docs -- " + look).out, "");
  EXPECT_THAT(space.sh(look), Exits(0));
  EXPECT_THAT(space.sh("lane run --worktree --own 'src/*.c' -- true").err,
              HasSubstr("the ready lane one also owns"));

  space.ok("lane discard two");
  in_place.signal(SIGTERM);
  must(in_place.wait());
  EXPECT_EQ(space.json("lane show here --json")["verdict"]["code"], 2);
}

TEST(Worktree, DiscardKeepsUncommittedWorkAndEveryCommit) {
  const LaneSpace space;
  space.ok(
      "lane run --worktree --name one --own a -- touch a; lane run --worktree --name two --own b -- touch b");
  EXPECT_THAT(space.sh("lane discard one").err, HasSubstr("add --force to lose it"));
  space.ok("lane discard --force one; cd $LANEKEEP_HOME/lanes/two/tree; git add b; git commit -qm b");
  EXPECT_THAT(space.sh("lane discard two").err, HasSubstr("the branch lane/two stays"));
  EXPECT_EQ(space.ok("git branch --format='%(refname:short)'; git worktree list | wc -l"),
            "lane/two\nmain\n1\n");
  EXPECT_THAT(space.lane_folders(), IsEmpty());
}

TEST(Worktree, AFailedStartLeavesNothingAndRunsNoHook) {
  const LaneSpace space;
  space.write(".git/hooks/post-checkout", "#!/bin/sh\ntouch " + space.root() + "/hook-ran\n");
  space.ok("chmod +x .git/hooks/*; git branch lane/taken");
  EXPECT_THAT(space.sh("lane run --worktree --name taken -- true").err,
              HasSubstr("there is already a branch lane/taken"));
  EXPECT_THAT(space.sh("lane run --worktree -- no-such-agent"), Exits(127));
  EXPECT_EQ(space.ok("git branch --format='%(refname:short)'; git worktree list | wc -l"),
            "lane/taken\nmain\n1\n");
  EXPECT_THAT(space.lane_folders(), IsEmpty());
  EXPECT_FALSE(space.exists("../hook-ran"));
  space.ok("git worktree add -q ../control");
  EXPECT_TRUE(space.exists("../hook-ran"));
}

TEST(Worktree, AGitThatALaneLeftOnPathIsNotRun) {
  LaneSpace space;
  space.write("build/bin/git", concat("#!/bin/sh\ntouch ", space.root(), "/ran\nexec /usr/bin/git \"$@\"\n"));
  space.environment["PATH"].insert(0, space.repo() + "/build/bin:");
  space.ok("chmod +x build/bin/git; lane run --worktree --name one -- touch a; lane discard --force one");
  EXPECT_FALSE(space.exists("../ran"));
  space.ok("git status");
  EXPECT_TRUE(space.exists("../ran"));
}

TEST(PreparedTree, CarryCopiesIgnoredPathsAndNoOthers) {
  const LaneSpace space;
  space.write("build/deps/lib.js", "carried\n");
  space.write("../p.jsonc", R"({"carry": ["./build/", "build/absent"]})");
  EXPECT_THAT(space.sh("lane run --worktree --allow-empty -- cat build/deps/lib.js"), Exits(1));
  EXPECT_EQ(
      space.ok(
          "lane run --worktree --allow-empty --policy ../p.jsonc -- sh -c 'cat build/deps/*; rm -r build'"),
      "carried\n");
  space.ok("chmod 750 build/deps/lib.js; ln -s deps/lib.js build/link; touch -d @1000 build/deps/lib.js");
  EXPECT_EQ(space.ok("lane run --worktree --allow-empty --policy ../p.jsonc -- "
                     "sh -c 'stat -Lc \"%a %Y\" build/link; echo changed >build/link'"),
            "750 1000\n");
  EXPECT_EQ(space.read("build/deps/lib.js"), "carried\n");
  space.write("../p.jsonc", R"({"carry": ["src"]})");
  EXPECT_THAT(space.sh("lane run --worktree --policy ../p.jsonc -- true").err,
              HasSubstr("which git does not ignore"));
}

TEST(PreparedTree, AKeysFileIsNotCarried) {
  const LaneSpace space;
  space.write("build/key", "made-up-key-in-the-checkout\n");
  const auto run_carrying = [&](const std::string& path) {
    const auto policy = concat("../", name_of(path), ".jsonc");
    space.write(policy,
                concat(R"({"carry": [")", path, R"("], "secrets": [{"name": "K", "from": "file:build/key",
        "upstream": "http://127.0.0.1:1", "url_env": "K_URL"}]})"));
    return space.sh(concat("lane approve plan ", policy, "; lane run --worktree --allow-empty --policy ",
                           policy, " -- true"));
  };
  EXPECT_THAT(run_carrying("build").err, HasSubstr("could be copied into the lane"));
  EXPECT_THAT(run_carrying("build/other"), Exits(0));
}

class EitherPlace : public ::testing::TestWithParam<std::string> {
 protected:
  LaneSpace space;
  const std::string run = "lane run --name one " + GetParam();
};
INSTANTIATE_TEST_SUITE_P(, EitherPlace, ::testing::Values("", "--worktree "),
                         [](const auto& flag) { return flag.param.empty() ? "InPlace" : "Worktree"; });

TEST_P(EitherPlace, SetupRunsGuardedBeforeTheBaselineAndItsNetworkEnds) {
  const Canary canary;
  const auto host = concat("host.lane.internal:", canary.port());
  const auto visit = concat("curl -sp --http0.9 http://", host);
  space.write("../p.jsonc",
              concat(R"({"own": "src", "setup": {"run": ["echo setup >>README.md; git tag x; true", ")",
                     visit, R"(; true"], "network": {"to": ")", host, R"(", "purpose": "test"}}})"));
  space.ok("lane approve plan ../p.jsonc");
  const auto result =
      space.sh(concat(run, "--policy ../p.jsonc -- sh -c 'cat README.md; touch src/new; ", visit, "; true'"));
  ASSERT_THAT(result, Exits(0));
  EXPECT_EQ(result.out, "sample\nsetup\n");
  EXPECT_THAT(result.err, AllOf(HasSubstr("REFUSED: git tag"), HasSubstr("setup modified README.md"),
                                HasSubstr("denied    " + host)));
  EXPECT_EQ(canary.visits(), 1);
  EXPECT_EQ(space.last()["changes"].size(), 1U);
  EXPECT_EQ(space.ok("lane resume one -- cat README.md"), "sample\nsetup\n");
}

TEST_P(EitherPlace, AFailedSetupStopsTheLane) {
  space.write("../p.jsonc", R"({"setup": "exit 9"})");
  const auto result = space.sh(run + "--policy ../p.jsonc -- echo ran");
  EXPECT_THAT(result, Exits(125));
  EXPECT_EQ(result.out, "");
  EXPECT_THAT(result.err, HasSubstr("setup `exit 9` exited 9"));
  EXPECT_THAT(space.lane_folders(), IsEmpty());
}

TEST_P(EitherPlace, AFollowUpHasTheSameHomePathAndRulesAndOneVerdict) {
  const auto path = space.ok("cd src; " + run +
                             "--own src --hide ../README.md -- sh -c 'echo said >~/memory; touch a; pwd'");
  const auto again =
      space.sh("cd /; lane resume one -- sh -c 'cat ~/memory; cat ../README.md; touch b; pwd'");
  ASSERT_THAT(again, Exits(0));
  EXPECT_EQ(again.out, "said\n" + path);
  EXPECT_THAT(again.err, HasSubstr("PASS: 2 changed path(s)"));
  EXPECT_THAT(space.ok("lane diff one"), AllOf(HasSubstr("src/a"), HasSubstr("src/b")));

  EXPECT_THAT(space.sh("lane resume one -- touch ../outside"), Exits(1));
  EXPECT_THAT(space.sh("lane resume one -- sh -c 'rm ../outside; git add .'"), Exits(3));
  EXPECT_THAT(space.sh("lane resume one -- true"), Exits(3));
  EXPECT_THAT(space.sh("lane resume one -- ./a"), Exits(126));
  EXPECT_EQ(space.last()["verdict"]["code"], 3);
  space.ok("lane log one --verify");
}

TEST(FollowUp, NetworkIsAskedForAgain) {
  const LaneSpace space;
  const Canary canary;
  const auto host = concat("host.lane.internal:", canary.port());
  const auto visit = concat(" -- curl -sp --http0.9 http://", host);
  const auto allow = concat(" --allow-net ", host, " --purpose test");
  space.sh(concat("lane run --name one", allow, visit, "; lane resume one", allow, visit));
  EXPECT_EQ(canary.visits(), 2);

  UserTerminal user(space.shell("lane resume one" + visit));
  user.wait_for("Allow them again? [y/N]");
  user.type("y\n");
  user.finish();
  EXPECT_EQ(canary.visits(), 3);

  EXPECT_THAT(space.sh("lane resume one" + visit).err, HasSubstr("repeat --allow-net"));
  EXPECT_EQ(canary.visits(), 3);
}

TEST(FollowUp, WhatTheOperatorDidMeanwhileIsNotSilentlyBlamedOnTheLane) {
  const LaneSpace space;
  space.ok("lane run --name one -- touch a; touch mine");
  EXPECT_THAT(space.sh("lane resume one -- true").err, HasSubstr("add --adopt"));
  EXPECT_THAT(space.sh("lane resume one --adopt -- true").err, HasSubstr("PASS: 2 changed path(s)"));
  space.ok("git add -A; git commit -qm both");
  EXPECT_THAT(space.sh("lane resume one -- true").err, HasSubstr("add --new-baseline"));
  EXPECT_THAT(space.sh("lane resume one --new-baseline -- touch b").err,
              HasSubstr("PASS: 1 changed path(s)"));
}

TEST(FollowUp, AFailedLanesEditDoesNotRideOnAnEarlierLane) {
  const LaneSpace space;
  space.sh("lane run --name one -- sh -c 'echo a >f; exit 1'; lane run -- sh -c 'echo b >>f; git add f'");
  EXPECT_THAT(space.sh("lane resume one -- true").err,
              HasSubstr("the work tree has changed since one last ran"));
}

TEST(FollowUp, GitUseBetweenRunsAndASlipStrandNoWork) {
  const LaneSpace space;
  space.ok(R"(lane run --worktree --name one --own a -- touch a; git tag v1; git branch topic
              lane amend one --own b; lane resume one -- touch b)");
  EXPECT_THAT(space.sh("lane resume one --new-baseline -- no-such-agent"), Exits(127));
  EXPECT_EQ(space.ok("lane commit one --brief-met -m x >&2; git diff --name-only main lane/one"), "a\nb\n");
}

TEST(Worktree, LanesThatComeAndGoFailNoOther) {
  const LaneSpace space;
  space.ok("lane run --worktree --name older --allow-empty --own old -- true");
  auto running = space.start_idle("--name running --own src");
  space.ok(R"(lane discard older
    for i in 1 2 3 4 5 6; do
      { lane run --worktree --name n$i --own f$i -- touch f$i && lane commit n$i --brief-met -m x && lane discard n$i; } &
      jobs="$jobs $!"
    done; for job in $jobs; do wait $job; done)");
  running.signal(SIGTERM);
  must(running.wait());
  EXPECT_EQ(space.json("lane show running --json")["verdict"]["code"], 2);
}

TEST(Worktree, TheOperatorMayFetchTwiceMeanwhile) {
  const LaneSpace space;
  space.ok("git clone -q . ../origin; git remote add origin ../origin");
  auto running = space.start_idle("--name running --worktree");
  space.ok(
      "git -C ../origin commit -q --allow-empty -m x; git -C ../origin tag v1; git fetch -q; git fetch -q; "
      "git rev-parse v1");
  running.signal(SIGTERM);
  must(running.wait());
  EXPECT_EQ(space.last()["verdict"]["code"], 2);
}

TEST(Worktree, DiscardKnowsWorkThatIgnoresItselfFromWhatSetupLeft) {
  const LaneSpace space;
  space.ok("lane run --worktree --name one --own a -- sh -c 'mkdir a; echo \"*\" >a/.gitignore'");
  EXPECT_THAT(space.sh("lane discard one").err, HasSubstr("add --force to lose it"));
  space.write("../p.jsonc", R"({"name": "two", "own": "b", "setup": "echo more >>README.md"})");
  space.ok(
      "lane run --worktree --policy ../p.jsonc -- touch b; lane commit two --brief-met -m x; lane discard "
      "two");
}

TEST(FollowUp, AKilledLaneCanBeResumedAndARunningOneCannot) {
  const LaneSpace space;
  auto lane = space.start_idle("--name one");
  EXPECT_THAT(space.sh("lane resume one -- true").err, HasSubstr("one is running"));
  lane.signal(SIGKILL);
  must(lane.wait());
  space.ok("lane resume one -- touch a; lane log one --verify");
}

}  // namespace
}  // namespace lanekeep::test
