// After a verdict: amending it, knowing what to allow, and clearing up.
#include "tests/support/lane_space.hpp"

namespace lanekeep::test {
namespace {

TEST(Amend, OwningMoreTurnsANearMissIntoAPassOnRecord) {
  const LaneSpace space;
  EXPECT_THAT(space.sh("lane run --name one --own src -- touch src/a 'b c'").err,
              HasSubstr("next      lane amend one --own 'b c'\n      or        lane undo one --unowned\n"));
  EXPECT_THAT(space.sh("lane amend one --own docs"), Exits(1));
  EXPECT_THAT(space.sh("lane amend one --own 'b c'"), Exits(0));
  const auto manifest = space.last();
  EXPECT_EQ(manifest["state"], "ready");
  EXPECT_EQ(manifest["owned"], Json({"src", "docs", "b c"}));
  EXPECT_EQ(manifest["command"]["argv"][0], "touch");
  EXPECT_THAT(space.ok("lane log one --verify; lane report one"),
              ::testing::ContainsRegex("scope-change +yes, by .*: own 'b c'"));
}

TEST(Amend, IsRefusedOverAnotherLanesPathsAndOverNewerWork) {
  const LaneSpace space;
  space.sh(
      "lane run --worktree --name one --own a -- touch a b c; lane run --worktree --name two --own b -- "
      "touch b");
  EXPECT_EQ(space.json("lane amend one --own b --json")["conflicting_lane_id"], "two");
  space.ok("echo later >$LANEKEEP_HOME/lanes/one/tree/c");
  EXPECT_THAT(space.sh("lane amend one --own c").err,
              HasSubstr("the work tree has changed since one was judged"));
  const auto shown = space.json("lane show one --json");
  EXPECT_EQ(shown["state"], "failed");
  EXPECT_EQ(shown["owned"], Json({"a"}));
}

TEST(Amend, RefusalsAloneCanBeWaivedAndLaterOnesStillCount) {
  const LaneSpace space;
  EXPECT_THAT(space.sh("lane run --name one --own a -- sh -c 'touch a b; git commit -am x'").err,
              HasSubstr("next      lane amend one --waive-refusals --own b\n"));
  EXPECT_THAT(space.sh("lane amend one --waive-refusals").err,
              HasSubstr("refusals are not all that failed one"));
  EXPECT_THAT(space.sh("lane amend one --waive-refusals --own b"), Exits(0));
  EXPECT_THAT(space.ok("lane report one"), HasSubstr("1 refused git call, by the operator"));
  EXPECT_THAT(space.sh("lane resume one -- true"), Exits(0));
  EXPECT_THAT(space.sh("lane resume one -- git stash"), Exits(3));
}

TEST(Amend, NothingIsWaivedWhereGitWasTouched) {
  const LaneSpace space;
  // Without namespaces the real git can write.
  space.sh(R"sh(unshare -Ur sh -c 'echo 0 >/proc/sys/user/max_user_namespaces
      lane run --best-effort --name one -- sh -c "touch a; git tag v1; $(git --exec-path)/git tag v1"')sh");
  EXPECT_THAT(space.sh("lane amend one --waive-refusals").err, HasSubstr("git is not untouched"));
  EXPECT_EQ(space.last()["verdict"]["code"], 3);
}

TEST(Suggest, PrintsAPolicyThatCoversTheRunAndAppliesNothing) {
  const LaneSpace space;
  const std::string agent =
      " -- sh -c 'echo x >>\"a[1].lock\"; curl -s https://one.invalid; curl -s https://ONE.invalid; true'";
  space.sh("lane run --name one --own src" + agent);
  space.ok("lane show one --suggest >../p.jsonc");
  const auto suggested = space.json("lane show one --suggest --json");
  EXPECT_EQ(suggested["own"].size(), 1U);
  EXPECT_EQ(suggested["network"].size(), 1U);
  EXPECT_EQ(space.last()["owned"], Json({"src"}));
  EXPECT_THAT(space.sh("lane explain net one.invalid --policy ../p.jsonc"), Exits(0));
  EXPECT_THAT(space.sh("sed '/\"to\"/d' ../p.jsonc >../own.jsonc; lane run --policy ../own.jsonc" + agent),
              Exits(0));
}

TEST(NextSteps, EveryFailureEndsWithACommandThatExists) {
  const LaneSpace space;
  for (const std::string run :
       {"-- true", "-- false", "--timeout 50ms -- sleep 9", "-- git add .", "--own a -- touch b",
        "-- sh -c 'touch c; exit 4'", "-- curl -s https://one.invalid"}) {
    const auto last_line = split(space.sh("lane run " + run).err, '\n').back();
    const auto words = split(last_line, ' ');
    ASSERT_THAT(last_line, ::testing::ContainsRegex("^ +(next|or) +lane ")) << run;
    EXPECT_THAT(space.sh(concat("lane ", words.at(2), " --help")), Exits(0)) << last_line;
  }
}

TEST(Prune, RemovesOldLanesButNoWorkThatHasNotLanded) {
  const LaneSpace space;
  space.sh(R"(lane run --name done --allow-empty -- sh -c 'head -c 3M /dev/zero >~/big'
              lane run --name ready --worktree --own a -- touch a
              lane run --name missed --worktree --own b -- touch c
              lane run --name overwrote --own src -- sh -c 'echo x >README.md'
              lane run --name empty --worktree --own d -- true)");
  const auto running = space.start_idle("--name running --own e");
  EXPECT_THAT(space.ok("lane list"), ::testing::ContainsRegex("done +completed .* 3(\\.[0-9])? MiB"));
  EXPECT_THAT(space.sh("lane prune --older-than 30").err, HasSubstr("with its unit"));
  space.ok("lane prune --older-than 30d; lane prune --older-than 0s --dry-run");
  EXPECT_EQ(space.lane_folders().size(), 6U);

  const auto pruned = space.sh("lane prune --older-than 0s");
  EXPECT_THAT(pruned.err, AllOf(HasSubstr("keeping what has not landed: overwrote, missed, ready"),
                                HasSubstr("to remove: 2 lanes")));
  EXPECT_THAT(space.lane_folders(), ElementsAre("missed", "overwrote", "ready", "running"));
}

TEST(Registry, AFullDiskRefusesALaneAndLosesNoEarlierOne) {
  const LaneSpace space;
  // A small disk of our own; the lane's namespaces nest in ours.
  const auto out = space.ok(R"sh(mkdir $LANEKEEP_HOME; unshare -Urm sh -c '
    mount -t tmpfs -o size=2m small $LANEKEEP_HOME; lane run --name first --allow-empty -- true
    for free in 0 4 8 16 24 32 48 64; do
      cat /dev/zero >$LANEKEEP_HOME/filler; truncate -s -${free}K $LANEKEEP_HOME/filler
      lane run --allow-empty -- true; echo $?; rm $LANEKEEP_HOME/filler
      lane log first --verify >/dev/null && lane list >/dev/null || echo damaged
    done | sort -u | xargs; lane run --allow-empty -- true && echo recovered' 2>/dev/null)sh");
  EXPECT_THAT(out, ::testing::AnyOf("125\nrecovered\n", "0 125\nrecovered\n"));
}

TEST(Registry, SurvivesAKillAtEveryWrite) {
  const LaneSpace space;
  space.ok("lane run --name first --allow-empty -- true");
  int kills = 0;
  while (space
             .sh(concat("strace -o /dev/null -e inject=pwrite64:signal=KILL:when=", kills + 1,
                        " -e trace=pwrite64 lane run --allow-empty -- true"))
             .status != 0) {
    ASSERT_LT(++kills, 200);
    ASSERT_THAT(space.ok("lane log first --verify; lane list"), Not(HasSubstr("running"))) << kills;
  }
  EXPECT_GT(kills, 5);
}

}  // namespace
}  // namespace lanekeep::test
