// The audit log outlives a kill or a full disk, and still shows what anybody else added to it.
#include <csignal>

#include "common/host/digest.hpp"
#include "tests/lane/gate/gate_space.hpp"
#include "tests/support/faults.hpp"

namespace lanekeep::test {
namespace {

constexpr const char* kLogOfA = "../state/lanes/a/audit.jsonl";

// A line that fits the chain, as anyone can make one.
void forge_line(const GateSpace& space) {
  const auto log = space.read(kLogOfA);
  space.write(kLogOfA, concat(log, R"({"version":1,"type":"waiver","prev":")",
                              sha256_of(split(log, '\n').back()), "\"}\n"));
}

void expect_distrusted(const GateSpace& space) {
  EXPECT_THAT(space.sh("lane log a --verify"), Exits(1));
  EXPECT_THAT(space.sh("lane report a").out, HasSubstr("UNVERIFIED"));
  EXPECT_THAT(space.sh("lane gate commit a --brief-met"), Exits(1));
}

#ifdef __linux__
bool is_of_the_record(const std::string& call) {
  return contains(call, "/audit.") || contains(call, "/registry.db-wal");
}

TEST(AuditFaults, TheLogSurvivesAFaultAtEachWriteOfAGateAndStillShowsAForgedLine) {
  const GateSpace space;
  space.lane("a", "", "echo two >>README.md");
  for (const auto fault : {Fault::kFullFromThenOn, Fault::kKillGroup}) {
    sweep_faults(
        space, {.command = "lane gate commit a --brief-met", .fault = fault, .only = is_of_the_record},
        [&](const Struck&) {
          EXPECT_THAT(space.sh("lane log a --verify"), Exits(0));
          const auto log = space.read(kLogOfA);
          forge_line(space);
          EXPECT_THAT(space.sh("lane log a --verify"), Exits(1));
          space.write(kLogOfA, log);
          EXPECT_THAT(space.sh("lane commit a --brief-met -m Work && lane log a --verify"), Exits(0));
        });
  }
}
#endif

TEST(AuditFaults, ALineAddedByAnotherFailsEveryReaderUntilItIsSetAsideOnRecord) {
  const GateSpace space;
  space.lane("a", "", "echo two >>README.md");
  const auto whole = space.read(kLogOfA);
  space.write(kLogOfA, whole + "half a line");
  expect_distrusted(space);
  space.write(kLogOfA, whole);
  forge_line(space);
  expect_distrusted(space);
  EXPECT_THAT(space.sh("lane resume a -- true").err, HasSubstr("cannot be trusted"));
  space.ok("rm ../state/lanes/a/audit.intents");  // As release 0.1.0 left it.
  expect_distrusted(space);

  EXPECT_THAT(space.ok("lane log a --mend"), HasSubstr("is intact"));
  EXPECT_EQ(space.ok("lane log a --json | jq -r .type | xargs"), "start patch verdict mended\n");
  EXPECT_THAT(space.ok("cat ../state/lanes/a/audit.added.*"), HasSubstr("waiver"));
  space.commit("a");
  space.ok(concat("sed -i 1s/start/begin/ ", kLogOfA));
  EXPECT_THAT(space.sh("lane log a --mend").err, HasSubstr("cannot be mended: it was edited"));
}

TEST(AuditFaults, ALineAddedToTheLogOfAKilledLaneShowsToo) {
  const GateSpace space;
  auto lane = space.start_idle("--name a");
  lane.signal(SIGKILL);
  must(lane.wait());
  EXPECT_THAT(space.sh("lane log a --verify"), Exits(0));
  forge_line(space);
  EXPECT_THAT(space.sh("lane log a --verify"), Exits(1));
}

}  // namespace
}  // namespace lanekeep::test
