// Each kind of fault that the soak has found, brought about at its exact moment.
#include <csignal>

#include "tests/soak/processes.hpp"
#include "tests/soak/small_disk.hpp"
#include "tests/support/lane_space.hpp"

namespace lanekeep::test {
namespace {

class Remains : public ::testing::Test {
 protected:
  Remains() { space.ok("echo notes before >notes"); }

  // Runs a lane that overwrites the operator's notes, under strace with these options. False if they hit
  // nothing.
  bool run_struck(const std::string& name, const std::string& fault, const std::string& flags = "") const {
    space.sh(concat("strace -o ../trace ", fault, " lane run --name ", name, ' ', flags,
                    " -- sh -c 'echo mine >notes; git add a; git add b'"));
    const auto trace = space.read("../trace");
    return contains(trace, "INJECTED") || contains(trace, "killed by SIGKILL");
  }
  std::string folder_of(const std::string& name) const { return concat(space.state(), "/lanes/", name); }
  std::string temporaries() const {
    return space.ok("find .. -regextype posix-extended -regex '.*-[A-Za-z0-9]{6}' -prune -print");
  }

  LaneSpace space;
};

TEST_F(Remains, TheNextCommandRemovesTheFolderOfAKilledLanesSupervisor) {
  auto lane = space.start_idle("--name one");
  space.ok("lane list");
  EXPECT_THAT(temporaries(), HasSubstr("/live-"));
  lane.signal(SIGKILL);
  must(lane.wait());
  space.ok("lane list");
  EXPECT_EQ(temporaries(), "");
}

TEST_F(Remains, LaneRemovesTheFolderOfItsKilledSupervisor) {
  auto lane = space.start_idle("--name one");
  const auto family = descendants_of(lane.pid());
  ASSERT_THAT(command_line_of(family.at(0)), HasSubstr("lane-guest supervise"));
  ASSERT_TRUE(kill_descendant(family.at(0)));
  EXPECT_EQ(must(lane.wait()), 125);
  EXPECT_EQ(temporaries(), "");
}

TEST_F(Remains, NoDraftOutlivesAKillAndTheOperatorsOwnFilesStay) {
  int kills = 0;
  for (bool struck = true; struck; kills += struck ? 1 : 0) {
    const auto folder = concat(space.root(), "/record", kills);
    space.write(folder + "/notes-latest", "mine");
    struck = run_struck(concat('n', kills),
                        concat("-e trace=/^rename -e inject=/^rename:signal=KILL:when=", kills + 1),
                        "--run-dir " + folder);
    space.ok(concat("lane list; echo notes ", kills, " >notes; rm ", folder, "/notes-latest"));
    EXPECT_EQ(temporaries(), "") << kills;
  }
  EXPECT_GE(kills, 3);
}

TEST_F(Remains, ALaneKilledBeforeItHadALogHasAnEmptyOne) {
  ASSERT_TRUE(
      run_struck("one", concat("-P ", folder_of("one"), "/audit.jsonl -e inject=openat:signal=KILL")));
  EXPECT_EQ(space.ok("lane log one"), "");
  EXPECT_THAT(space.sh("lane resume one -- true").err, HasSubstr("died before its command started"));
  EXPECT_THAT(space.ok("lane log one --verify"), HasSubstr("is intact: 0 events"));
  EXPECT_THAT(space.sh("lane run --name two -- touch a; rm " + folder_of("two") +
                       "/audit.jsonl; lane log two --verify"),
              Exits(1));
}

TEST_F(Remains, PruneRemovesTheFolderOfALaneThatWasNeverEnteredButNotOneThatHoldsData) {
  ASSERT_TRUE(run_struck("one", concat("-P ", folder_of("one"), "/lease -e inject=fcntl:signal=KILL")));
  space.write(folder_of("lost") + "/changes.patch", "work");
  space.ok("lane prune --older-than 1d --dry-run");
  EXPECT_THAT(space.lane_folders(), ElementsAre("lost", "one"));
  space.ok("lane prune --older-than 1d");
  EXPECT_THAT(space.lane_folders(), ElementsAre("lost"));
}

TEST_F(Remains, ALogThatRanAheadOfTheRegistryGoesOnUnbroken) {
  // The registry's disk fills as the command starts, while the log's still has room.
  int ahead = 0;
  for (int write = 1; ahead < 2 && write < 200; write += 2) {
    const auto name = concat('n', write);
    ASSERT_TRUE(
        run_struck(name, concat("-e trace=pwrite64 -e inject=pwrite64:error=ENOSPC:when=", write, '+')));
    const auto known = space.json(concat("lane log ", name, " --verify --json || echo {}"));
    if (!known.contains("events")) continue;
    ahead = static_cast<int>(split(space.ok("lane log " + name), '\n').size()) - known["events"].get<int>();
    if (ahead >= 2)
      space.ok(concat("lane resume ", name, " -- true || test $? = 3; lane log ", name, " --verify"));
  }
  EXPECT_GE(ahead, 2);
}

TEST_F(Remains, AVerdictThatCouldNotBeUndoneForWantOfRoomIsNotRecorded) {
  int found = 0;
  for (int n = 1;
       run_struck(concat('n', n), concat("-e trace=/^rename -e inject=/^rename:error=ENOSPC:when=", n));
       ++n) {
    if (contains(space.read("../trace"), "/left\") = -1")) {
      ++found;
      EXPECT_FALSE(space.last().contains("verdict"));
      EXPECT_EQ(space.ok("lane resume last -- true || true; lane undo last; cat notes"), "notes before\n");
    }
    space.ok("echo notes before >notes");
  }
  EXPECT_EQ(found, 1);
}

TEST_F(Remains, ALaneIsNotBlamedForAWorkTreeThatWasHalfMadeAtItsStart) {
  space.ok(
      "git worktree add -q ../other; : >.git/worktrees/other/commondir; lane-evidence snapshot . >../before");
  const std::string check = "touch a; lane-evidence check --before ../before . write a";
  space.write(".git/worktrees/other/commondir", "../..\n");
  EXPECT_THAT(space.sh(check + " --other-lanes"), Exits(0));
  EXPECT_THAT(space.sh(check), Exits(3));
  space.write(".git/worktrees/other/commondir", "../../../..\n");
  EXPECT_THAT(space.sh(check + " --other-lanes"), Exits(3));
  space.ok("cd .git/worktrees/other; rm commondir; touch config");
  EXPECT_THAT(space.sh(check + " --other-lanes"), Exits(3));
}

TEST(FullDisk, ALaneStaysListedUntilItsBranchCanBeRemoved) {
  SmallDiskSpace small(current_user(), 16);
  small.clone("full");
  small.environment["LANEKEEP_HOME"] = small.home() + "/state";
  small.ok(
      "cd ../disk/full; lane run --name one --worktree --allow-empty -- true; git worktree remove "
      "~/state/lanes/one/tree");
  small.fill();
  const auto refused = small.sh("lane discard one");
  EXPECT_THAT(refused, Exits(125));
  EXPECT_THAT(refused.err, HasSubstr("cannot remove the branch lane/one"));
  small.make_room();
  EXPECT_EQ(
      small.ok("cd ../disk/full; git branch --list 'lane/*'; lane discard one; git branch --list 'lane/*'"),
      "  lane/one\n");
}

TEST(FullDisk, APatchThatTheDiskCutShortIsNeverShownAndAFollowUpMendsIt) {
  SmallDiskSpace small(current_user(), 16);
  small.ok("lane run --name first --allow-empty -- true");
  small.fill(256);  // Room for all but the patch.
  const auto ran = small.sh("lane run --name one -- sh -c 'seq 300000 >big'");
  EXPECT_THAT(ran, Exits(125));
  EXPECT_THAT(ran.err, HasSubstr("lane resume one -- true"));
  small.make_room();
  EXPECT_THAT(small.sh("lane diff one"), Exits(125));
  EXPECT_THAT(small.litter(), IsEmpty());
  EXPECT_EQ(small.ok("lane resume one -- true; lane diff one | tail -n 1"), "+300000\n");
}

}  // namespace
}  // namespace lanekeep::test
