// Lanes after and beside each other: the registry, the audit log and policies.
#include <csignal>

#include "tests/support/lane_space.hpp"

namespace lanekeep::test {
namespace {

std::string state_of(const LaneSpace& space, const std::string& lane) {
  return space.json("lane show --json " + lane)["state"];
}

TEST(Lanes, GoThroughTheirStates) {
  const LaneSpace space;
  space.sh("lane run --name one -- touch a; lane run --name review --read-only -- true; lane run -- true");
  EXPECT_EQ(state_of(space, "one"), "ready");
  space.sh("lane run --name two --own src -- touch b");
  EXPECT_EQ(state_of(space, "one"), "completed");
  EXPECT_EQ(state_of(space, "review"), "completed");
  EXPECT_EQ(state_of(space, "two"), "failed");
  EXPECT_THAT(space.ok("lane list"), ::testing::ContainsRegex("two +failed +in-place .* src\n"));
}

TEST(Lanes, ARunningLaneHoldsItsPathsUntilItStopsOrDies) {
  const LaneSpace space;
  auto first = space.start_idle("--name first --own 'src/*.c'");
  const auto refused = space.sh("lane run --json --own src/main.c -- true");
  EXPECT_THAT(refused, Exits(125));
  EXPECT_THAT(refused.err, HasSubstr("the running lane first also owns src/*.c, which overlaps src/main.c"));
  EXPECT_THAT(refused.out,
              StartsWith(R"({"status":409,"error":"owned_paths conflict","conflicting_lane_id":"first")"));
  EXPECT_THAT(space.sh("lane run --own docs -- true").err, HasSubstr("is running in this work tree"));
  EXPECT_THAT(space.sh("lane discard first").err, HasSubstr("run `lane stop first` first"));
  EXPECT_THAT(space.sh("lane stop last").err, HasSubstr("takes a lane's exact name"));

  space.ok("lane stop first");
  EXPECT_EQ(must(first.wait()), 143);
  auto second = space.start_idle("--name second");
  second.signal(SIGKILL);
  must(second.wait());
  EXPECT_EQ(state_of(space, "second"), "failed");
  EXPECT_THAT(space.sh("lane log second --verify && lane run --allow-empty -- true"), Exits(0));

  space.ok("lane discard first; lane discard second");
  EXPECT_EQ(space.lane_folders().size(), 1U);
}

TEST(Lanes, OfFiftyRacingStartsOneWins) {
  const LaneSpace space;
  const auto statuses = space.ok(R"sh(
    for i in $(seq 50); do
      { lane run --own src -- sh -c 'until [ -e build ]; do sleep 0.05; done' 2>/dev/null || echo $? >>../statuses; } &
    done
    until [ "$(cat ../statuses 2>/dev/null | wc -l)" -ge 49 ]; do sleep 0.05; done
    mkdir build; wait; sort ../statuses | uniq -c | xargs)sh");
  EXPECT_EQ(statuses, "49 125 1 2\n");
}

TEST(Lanes, ADamagedRegistryIsReportedAndKept) {
  const LaneSpace space;
  const std::string garbage(5000, 'x');
  space.write(space.state() + "/registry.db", garbage);
  EXPECT_THAT(space.sh("lane run -- true").err, HasSubstr("it is left as it is"));
  EXPECT_EQ(space.read(space.state() + "/registry.db"), garbage);
}

TEST(AuditLog, VerifyFindsAnEditOrACut) {
  const LaneSpace space;
  space.sh(
      "lane run --name one --run-dir ../record -- sh -c 'git add .; git push'; cp ../record/audit.jsonl "
      "../whole");
  EXPECT_EQ(space.ok("lane log one --json | jq -r .type | xargs"),
            "start git_refusal git_refusal patch verdict\n");
  EXPECT_THAT(space.ok("lane log one --verify"), HasSubstr("is intact: 5 events"));
  for (const std::string edit : {"s/push/show/", "2d", "$d", "$s/FAIL/PASS/", "$p", "d"}) {
    space.ok(concat("sed '", edit, "' ../whole >../record/audit.jsonl"));
    EXPECT_THAT(space.sh("lane log one --verify"), Exits(1)) << edit;
  }
}

TEST(AuditLog, FollowStreamsEventsUntilTheVerdict) {
  const LaneSpace space;
  const auto lane = space.start_idle("--name one");
  UserTerminal follower(space.shell("lane log one --follow --json"));
  follower.wait_for(R"("type":"start")");
  lane.signal(SIGTERM);
  follower.wait_for(R"("type":"verdict")");
  EXPECT_EQ(follower.finish(), 0);
}

TEST(AuditLog, AFloodIsBoundedCountedAndHidesNoRefusal) {
  const LaneSpace space;
  const auto run = space.sh(R"(lane run --run-dir ../record -- sh -c 'python3 - && git commit -m x' <<'END'
import socket
shim = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
for _ in range(600):
    shim.sendto(b'{"argv":["' + b"x" * 50000 + b'"],"read_intent":true}', "/lane/kit/refusals")
END)");
  EXPECT_THAT(run, Exits(3));
  EXPECT_THAT(run.err, HasSubstr("the agent tried to commit, and was stopped"));
  const auto manifest = space.last();
  EXPECT_EQ(manifest["refusals"]["reads"], 600);
  EXPECT_GT(manifest["unrecorded"], 200);
  EXPECT_LT(space.read("../record/audit.jsonl").size(), 17U << 20);
}

TEST(Policies, InitWritesOneThatRunsAndOverwritesNothing) {
  const LaneSpace space;
  space.ok("lane init ../p.jsonc; lane run --policy ../p.jsonc -- touch new");
  EXPECT_THAT(space.sh("lane init ../p.jsonc").err, HasSubstr("is already there"));
}

TEST(Policies, OneInTheRepositoryIsNotPickedUp) {
  const LaneSpace space;
  space.write("lane.jsonc", R"({"env": {"set": {"FROM_POLICY": 1}}, "name": "task"})");
  EXPECT_EQ(space.sh("lane run -- printenv FROM_POLICY").out, "");
  for (const auto* name : {"task", "task-2"}) {
    EXPECT_EQ(space.sh("lane run --policy lane.jsonc -- printenv FROM_POLICY").out, "1\n");
    EXPECT_EQ(space.last()["lane"], name);
  }
}

TEST(Policies, AGrantNeedsAnApprovalThatLapsesWithItsContent) {
  const LaneSpace space;
  space.ok("mkdir ../notes ../private; echo hello >../notes/file; ln -s notes ../link");
  space.write("../p.jsonc", R"({"files": {"read": ["../link"]}})");
  const auto run = "lane run --allow-empty --policy ../p.jsonc -- cat " + space.root() + "/notes/file";
  EXPECT_THAT(space.sh(run).err,
              HasSubstr("is not approved, and lets a lane read " + space.root() + "/notes"));
  space.ok("lane approve plan ../p.jsonc");
  EXPECT_EQ(space.ok(run), "hello\n");

  space.ok("ln -sfn private ../link");
  EXPECT_THAT(space.sh(run).err, HasSubstr("has changed since it was approved"));
  space.ok("ln -sfn notes ../link; echo // >>../p.jsonc");
  EXPECT_THAT(space.sh(run).err, HasSubstr("has changed since it was approved"));
}

TEST(Policies, TheTerminalCanApprove) {
  const LaneSpace space;
  space.write("../p.jsonc", R"({"env": {"keep": ["TEST_TOKEN"]}})");
  for (const auto& [answer, status] : {std::pair{"\n", 125}, {"y\n", 0}}) {
    UserTerminal user(space.shell("lane run --allow-empty --policy ../p.jsonc -- true"));
    user.wait_for("see the variable TEST_TOKEN");
    user.wait_for("[y/N]");
    user.type(answer);
    EXPECT_EQ(user.finish(), status);
  }
}

}  // namespace
}  // namespace lanekeep::test
