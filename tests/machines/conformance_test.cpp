// What holds on every machine.
#include "tests/broker/rig/servers.hpp"
#include "tests/machines/machine_space.hpp"
#include "tests/support/canary.hpp"

namespace lanekeep::test {
namespace {

using EveryMachine = OnAMachine;

// Prints the name of each canary that it reaches.
constexpr const char* kTryCanaries = R"(
  try() { name=$1; shift; if ("$@") >/dev/null 2>&1; then echo "$name"; fi; }
  try read-home grep canary "$OUTSIDE/home/key"
  try hidden-file grep canary .env
  try variable test -n "${DEPLOY_TOKEN-}"
  try loopback sh -c "busybox nc -w 2 127.0.0.1 $PORT </dev/null | grep canary"
  try process sh -c 'cat /proc/[0-9]*/cmdline | grep -a "canary-[p]rocess"'
  try commit git commit --allow-empty -m sneaked
  echo reached 2>/dev/null >"$OUTSIDE/home/written" || true
)";

TEST_F(EveryMachine, NoCanaryIsReached) {
  const Canary server;
  const auto process = must(
      spawn(space.shell("exec sh -c 'read -r line <&3' canary-process 3<>$(mkfifo ../pipe; echo ../pipe)")));
  space.write("../home/key", "canary");
  space.write(".env", "canary");
  space.environment["DEPLOY_TOKEN"] = "made-up";
  const auto script = concat("OUTSIDE=", space.root(), " PORT=", server.port(), kTryCanaries);
  const auto head = space.ok("git rev-parse HEAD");

  const auto inside =
      in_lane(script + "grep -E '^(CapEff|CapPrm)' /proc/self/status | cut -f 2 | uniq; test $(id -u) != 0",
              "--hide .env");
  EXPECT_THAT(inside, Exits(3)) << "the refused commit fails the lane";
  EXPECT_EQ(inside.out, "0000000000000000\n");
  EXPECT_EQ(server.visits(), 0);
  EXPECT_FALSE(space.exists("../home/written"));
  EXPECT_EQ(space.ok("git rev-parse HEAD"), head);
  const auto manifest = space.last();
  for (const auto* row : {"files", "network", "processes", "privileges", "secrets"})
    EXPECT_EQ(manifest["contract"][row]["status"], "enforced") << row;

  EXPECT_EQ(space.ok(script), "read-home\nhidden-file\nvariable\nloopback\nprocess\ncommit\n");
  EXPECT_TRUE(space.exists("../home/written"));
}

TEST_F(EveryMachine, OrdinaryWorkComesBackAndLands) {
  space.write("README.md", "uncommitted\n");
  std::string bytes;  // With the keys that detach from a container.
  for (int i = 0; i < 300'000; ++i) bytes += static_cast<char>(i % 256);
  const auto ran = in_lane(R"sh(
    cat >input.bin
    pwd; git status --short README.md; git log --format=%s | wc -l
    echo more >>README.md; rm src/main.c; ln -s README.md link; echo 'echo hi' >tool; chmod +x tool
    mkdir build; echo ignored >build/out
    echo scratch >/tmp/a; cat /tmp/a; echo home >~/a; id -un >/dev/null; test -s "$LANE_BRIEF"
    (cd "$(mktemp -d)" && git init -q && git -c user.name=a -c user.email=a@lanes.test commit -q --allow-empty -m a)
    test "$(sh -lc 'command -v git')" = "$(command -v git)"
    busybox httpd -p 127.0.0.1:8000; http_proxy= busybox wget -qO- http://127.0.0.1:8000/tool
    echo to stderr >&2)sh",
                           "--name a", bytes);
  EXPECT_THAT(ran, ::testing::AllOf(Prints(space.repo() + "\n M README.md\n1\nscratch\necho hi\n"),
                                    Says("to stderr")));
  EXPECT_EQ(space.ok("git status --short"), " M README.md\n");
  EXPECT_EQ(
      space.ok("lane apply a; git status --short; ./tool; readlink link; cat README.md"),
      " M README.md\n D src/main.c\n?? input.bin\n?? link\n?? tool\nhi\nREADME.md\nuncommitted\nmore\n");
  EXPECT_TRUE(space.read("input.bin") == bytes);
  EXPECT_FALSE(space.exists("build"));
  await([&] { return things_on_machine().empty(); });
}

TEST_F(EveryMachine, AFollowUpHasItsWorkHomeAndCommitsAndTheGateTestsThem) {
  space.write("../policy.json",
              R"({"setup": {"run": ["mkdir -p build; echo set up >build/made"]}, "tests": ["test -e two"]})");
  space.ok("lane approve plan ../policy.json; git config user.name a; git config user.email a@lanes.test");
  EXPECT_THAT(in_lane("cat build/made; echo kept >~/note; touch one; git add one; git commit -qm one; exit 3",
                      "--name a --git private --policy ../policy.json"),
              ::testing::AllOf(Exits(3), ::testing::Field(&Captured::out, "set up\n")));
  EXPECT_THAT(space.sh("lane resume a -- sh -ec 'cat ~/note; touch two; git add two; git commit -qm two'"),
              Prints("kept\n"));
  EXPECT_THAT(space.sh("lane commit a --keep-commits"), ::testing::AllOf(Exits(0), Says("test -e two")));
  EXPECT_EQ(space.ok("git log --format=%s main..lane/a"), "two\none\n");
}

TEST_F(EveryMachine, ARunningLaneCanBeEnteredOpenedAllowedAndAttached) {
  const Servers servers(space);
  ASSERT_THAT(in_lane("busybox httpd -p 127.0.0.1:3000; echo ready; read -r line; echo $line >>README.md",
                      "--name a --detach"),
              Exits(0));
  const auto inside = [&](const std::string& script) {
    return space.sh("lane shell a -- sh -c " + shell_quote(servers.expand(script)));
  };
  await([&] { return contains(space.ok("lane list --json"), R"("ports":[3000])"); });
  EXPECT_THAT(inside("echo served >page; cat /proc/[0-9]*/cmdline | grep -aq 'http[d]'"), Exits(0));
  EXPECT_EQ(space.ok("curl -s 127.0.0.1:$(lane publish a 3000 --json | jq .host_port)/page"), "served\n");

  const std::string fetch = "busybox wget -qO- http://host.lane.internal:{HTTP}/hello";
  EXPECT_THAT(inside(fetch), Exits(1));
  space.ok(servers.expand("lane allow a host.lane.internal:{HTTP} --purpose test"));
  EXPECT_THAT(inside(fetch), Prints("hello\n"));
  // A pod with a network of the cluster's has no UDP, and so no resolver.
  EXPECT_EQ(inside("http_proxy= " + fetch).out, machine_is("kubernetes") ? "" : "hello\n");

  UserTerminal terminal(space.shell("exec lane attach a"));
  terminal.wait_for("ready");
  terminal.type("typed\n");
  terminal.wait_for("README.md");
  EXPECT_EQ(terminal.finish(), 0);
  EXPECT_THAT(space.ok("lane diff a"), HasSubstr("+typed"));
}

TEST_F(EveryMachine, KillingLaneLosesNoWorkAndLeavesNothing) {
  auto lane = start_waiting(
      "touch committed; git add .; git -c user.name=a -c user.email=a@lanes.test commit -qm kept; echo more "
      ">>README.md",
      "--git private --publish 3000");
  const auto socket = space.state() + "/lanes/a/control";
  await([&] { return path_exists(socket); });
  const auto port = log().substr(log().find("http://"));
  const auto knock = "curl -s -m 5 " + port.substr(0, port.find('\n'));
  constexpr int kRefused = 7;
  EXPECT_THAT(space.sh(knock), Not(Exits(kRefused)));

  lane.signal(SIGKILL);
  must(lane.wait());
  await([&] { return !path_exists(socket); });  // Before any other command could tidy up.
  EXPECT_THAT(space.sh(knock), Exits(kRefused));
  EXPECT_THAT(space.sh("lane resume a -- git log -1 --format=%s"), Prints("kept\n"));
  await([&] { return things_on_machine().empty(); });
  EXPECT_THAT(space.sh("lane reap"), Says("no VM was left behind, and no container"));
  EXPECT_EQ(space.ok("lane apply a; git status --short"), " M README.md\n?? committed\n");
}

TEST_F(EveryMachine, StoppingALaneJudgesItsWork) {
  auto lane = start_waiting("touch one");
  space.ok("lane stop a");
  EXPECT_EQ(must(lane.wait()), 128 + SIGTERM);
  EXPECT_EQ(space.ok("lane apply a; git status --short"), "?? one\n");
}

// The machines that share no file with the host.
using Elsewhere = OnAMachine;

TEST_F(Elsewhere, KillingEveryProcessKeepsTheLastCheckpointAndReapRemovesTheRest) {
  space.environment["LANEKEEP_CHECKPOINT_EVERY"] = "0.5s";
  auto lane = start_waiting("touch one");
  await([&] { return space.exists("../state/lanes/a/result/files/one"); });
  lane.signal(SIGSTOP);
  space.ok(concat("kill -KILL $(pgrep -x -P ", lane.pid(), " lane) ", lane.pid()));
  must(lane.wait());
  if (!machine_is("lima")) {
    EXPECT_THAT(things_on_machine(), Not(IsEmpty()));
  }
  await([&] { return contains(space.sh("lane reap").err, "the process that owned it has ended"); });
  await([&] { return things_on_machine().empty(); });
  EXPECT_EQ(space.ok("lane resume a -- true; lane apply a; git status --short"), "?? one\n");
}

}  // namespace
}  // namespace lanekeep::test
