// What holds under Docker, Podman and Kubernetes.
#include "tests/lane/agents/support/stand_in.hpp"
#include "tests/machines/machine_space.hpp"

namespace lanekeep::test {
namespace {

using ::testing::AllOf;
using InAContainer = OnAMachine;

std::string with_image(const std::string& image) {
  auto flags = variable("LANEKEEP_TEST_ON");
  return flags.replace(flags.find("127.0.0.1:1/tools:1"), std::string_view("127.0.0.1:1/tools:1").size(),
                       image);
}

TEST_F(InAContainer, TheImageNeedsNoGitTarOrTmp) {
  space.environment["ON"] = with_image("127.0.0.1:1/bare:1");
  const auto ran = in_lane(
      "test ! -e /usr -a ! -e /bin/tar; echo $FROM_IMAGE ${IMAGE_TOKEN-scrubbed}; echo a >/tmp/a; echo b "
      ">>README.md",
      "--git private");
  EXPECT_THAT(ran, AllOf(Prints("yes scrubbed\n"), Not(Says("did not come back"))));
  const auto manifest = space.last();
  EXPECT_EQ(manifest["contract"]["machine"]["status"], "enforced");
  EXPECT_THAT(manifest["image"]["digest"].get<std::string>(), ::testing::MatchesRegex("sha256:[0-9a-f]{64}"));
  EXPECT_EQ(manifest["changes"][0]["path"], "README.md");
}

TEST_F(InAContainer, TheContractSaysWhatHolds) {
  const auto ran = in_lane(R"(
    try() { name=$1; shift; if ("$@") >/dev/null 2>&1; then echo "$name"; fi; }
    app-tool
    try tools sh -c 'echo >>/.lanekeep/tools/bin/lane-exec'
    try image-token sh -c 'cat /proc/[0-9]*/environ | grep -a IMAGE_TOKEN'
    try git-folder touch .git/new
    try namespace busybox unshare -U true)",
                           "--allow-empty --refusals note");
  const auto contract = space.last()["contract"];
  const auto unless_enforced = [&](const char* row, const std::string& name) {
    return contract[row]["status"] == "enforced" ? "" : name + '\n';
  };
  EXPECT_THAT(ran, Prints("from /app\n" + unless_enforced("git", "git-folder") +
                          unless_enforced("syscalls", "namespace")));
  EXPECT_EQ(contract["git"]["status"], machine_is("podman") ? "enforced" : "partial");
  EXPECT_EQ(contract["landlock"]["status"], machine_is("runsc") ? "off" : "enforced");
}

TEST_F(InAContainer, AReviewCannotWriteOrDoesNotStart) {
  const auto ran = in_lane("! touch new 2>/dev/null", "--read-only");
  if (!machine_is("runsc")) {
    EXPECT_THAT(ran, Exits(0));
    return;
  }
  EXPECT_THAT(ran, Fails("cannot be made read-only"));
  EXPECT_THAT(in_lane("touch new", "--read-only --best-effort"),
              AllOf(Exits(1), Says("the copy of the work tree can be written")));
}

TEST_F(InAContainer, WhatASetupLeavesRunningDoesNotMeetTheCommand) {
  space.write(
      "../policy.json",
      R"({"setup": {"run": ["(setsid sleep 601 </dev/null >/dev/null 2>&1 &); sleep 1; ps | grep 'sleep 60[1]'"]}})");
  space.ok("lane approve plan ../policy.json");
  EXPECT_THAT(in_lane("! ps | grep 'sleep 60[1]'", "--allow-empty --policy ../policy.json"), Exits(0));
}

TEST_F(InAContainer, OneThatIsRemovedKeepsItsLastCheckpointThoughAFileWasBusy) {
  space.environment["LANEKEEP_CHECKPOINT_EVERY"] = "0.5s";
  auto lane = start_waiting("(while :; do seq 3000 >busy; rm busy; done &); sleep 1; touch one");
  await([&] { return space.exists("../state/lanes/a/result/files/one"); });
  lane.signal(SIGSTOP);  // Or it might still fetch the work while the container goes.
  space.ok(machine_is("kubernetes") ? "kubectl --context admin delete pods --all --grace-period 0 --force;"
                                      "while kubectl get pods -o name | grep -q .; do sleep 1; done"
           : machine_is("docker")   ? "docker rm --force " + container()
                                    : "podman rm --force --time 0 " + container());
  lane.signal(SIGCONT);
  EXPECT_EQ(must(lane.wait()), 125);
  EXPECT_THAT(log(),
              AllOf(HasSubstr(machine_is("kubernetes") ? "the pod was deleted" : "the container was removed"),
                    HasSubstr("at the last checkpoint")));
  EXPECT_THAT(space.ok("lane apply a; git status --short"), HasSubstr("?? one\n"));
  await([&] { return things_on_machine().empty(); });
}

using UnderAnEngine = OnAMachine;

TEST_F(UnderAnEngine, AContainerThatIsStoppedGivesAllItsWorkBack) {
  auto lane = start_waiting("touch one");
  space.sh(engine() + " stop -t 2 " + container());
  EXPECT_EQ(must(lane.wait()), 125);
  EXPECT_EQ(space.ok("lane apply a; git status --short"), "?? one\n");
  await([&] { return things_on_machine().empty(); });
}

TEST_F(InAContainer, AnImageThatCannotBePulledIsNamedAndLeavesNothing) {
  space.environment["ON"] = with_image("127.0.0.1:1/none:1");
  EXPECT_THAT(in_lane("true"), AllOf(Fails(" cannot "), Says("127.0.0.1:1/none:1"), Says("refused")));
  EXPECT_THAT(space.lane_folders(), IsEmpty());
  EXPECT_THAT(must(list_folder(space.state() + "/containers")), IsEmpty());
  await([&] { return things_on_machine().empty(); });
}

// The engine has root, and so can set limits.
using WithCgroups = OnAMachine;

TEST_F(WithCgroups, ALaneHasLimitsAndIsToldWhichItReached) {
  EXPECT_THAT(in_lane("true", "--allow-empty"), Exits(0));
  EXPECT_EQ(space.last()["contract"]["memory_limit"],
            (Json{{"status", "enforced"}, {"by", "the container's cgroup"}, {"detail", "8 GiB"}}));
  const auto ran = in_lane("echo started; busybox dd if=/dev/zero of=/dev/null bs=200M count=1",
                           "--memory 96MiB --cpus 1");
  EXPECT_THAT(ran, AllOf(Not(Exits(0)), Says("memory")));
  EXPECT_EQ(space.last()["contract"]["cpu_limit"]["detail"], "1 processor");
  await([&] { return things_on_machine().empty(); });
}

using OnDocker = OnAMachine;

TEST_F(OnDocker, ALaneUnderGvisorLeavesANetworkThatItsContainerHas) {
  auto lane = start_waiting(
      "httpd -p 127.0.0.1:3000; http_proxy= wget -q -O page http://127.0.0.1:3000/README.md; ip address",
      "--runtime runsc-with-network");
  EXPECT_THAT(log(), AllOf(HasSubstr("127.0.0.1"), Not(HasSubstr("192.0.2.2"))));
  EXPECT_THAT(space.ok("docker exec " + container() + " ip address"), HasSubstr("192.0.2.2"));
}

using OnPodman = OnAMachine;

TEST_F(OnPodman, AMountFromTheEnginesOwnSettingsIsRefused) {
  space.write("../home/key", "canary\n");
  space.ok("sed 's|^.containers.$|&\\nvolumes = [\"'$HOME':/mnt\"]|' $CONTAINERS_CONF >../containers.conf");
  space.environment["CONTAINERS_CONF"] = space.root() + "/containers.conf";
  EXPECT_THAT(space.sh("podman run --rm --network none --entrypoint cat 127.0.0.1:1/tools:1 /mnt/key"),
              Prints("canary\n"));
  EXPECT_THAT(in_lane("cat /mnt/key"), Fails("the engine gave the container a mount at /mnt"));
  EXPECT_THAT(things_on_machine(), IsEmpty());
}

TEST_F(OnPodman, SoIsOneThatItDoesNotList) {
  space.write("../canary/key", "canary\n");
  space.write("../home/.config/containers/mounts.conf", space.root() + "/canary:/data\n");
  EXPECT_THAT(space.sh("podman run --rm --network none --entrypoint cat 127.0.0.1:1/tools:1 /data/key"),
              Prints("canary\n"));
  EXPECT_THAT(in_lane("cat /data/key"), Fails("the engine gave the container a mount at /data"));
}

TEST_F(OnPodman, TheOperatorsProxyStaysOutside) {
  space.environment["https_proxy"] = "http://user:made-up@127.0.0.1:1";
  EXPECT_THAT(space.ok("podman run --rm --network none --entrypoint env 127.0.0.1:1/tools:1"),
              HasSubstr("made-up@"));
  auto lane = start_waiting("true");
  EXPECT_THAT(space.ok("podman exec " + container() + " env"), Not(HasSubstr("made-up@")));
}

TEST_F(OnPodman, NoClientFromTheWorkTreeIsRun) {
  space.write("bin/podman", "#!/bin/sh\ntouch $HOME/ran\n");
  space.ok("chmod +x bin/podman");
  space.environment["PATH"].insert(0, space.repo() + "/bin:bin:");
  EXPECT_THAT(in_lane("touch one"), Exits(0));
  EXPECT_FALSE(space.exists("../home/ran"));
  space.ok("podman ps");
  EXPECT_TRUE(space.exists("../home/ran"));
}

// The first `pack` touches ../fetching, and then takes that long.
void slow_down_first_fetch(LaneSpace& space, int seconds) {
  space.write("../slow/podman",
              concat("#!/bin/sh\ncase $* in *' pack '*) if mkdir ../fetching 2>/dev/null; then sleep ",
                     seconds, " >/dev/null 2>&1; fi; esac\nPATH=${PATH#*:} exec podman \"$@\"\n"));
  space.ok("chmod +x ../slow/podman");
  space.environment["PATH"].insert(0, space.root() + "/slow:");
}

TEST_F(OnPodman, CtrlCDuringTheFetchLeavesItToTheBackground) {
  slow_down_first_fetch(space, 20);
  auto lane = start_waiting("touch one");
  lane.signal(SIGINT);
  await([&] { return space.exists("../fetching"); });
  lane.signal(SIGINT);
  EXPECT_NE(must(lane.wait()), 0);
  EXPECT_THAT(log(), HasSubstr("fetched in the background"));
  EXPECT_EQ(space.ok("lane resume a -- true; lane apply a; git status --short"), "?? one\n");
  EXPECT_THAT(things_on_machine(), IsEmpty());
}

TEST_F(OnPodman, ACheckpointThatStallsDoesNotHoldUpTheEnd) {
  space.environment["LANEKEEP_CHECKPOINT_EVERY"] = "0.2s";
  slow_down_first_fetch(space, 20);
  auto lane = start_waiting("touch one");
  await([&] { return space.exists("../fetching"); });
  space.timeout = std::chrono::seconds(15);
  EXPECT_EQ(space.ok("lane stop a >/dev/null; lane apply a; git status --short"), "?? one\n");
}

TEST_F(OnPodman, AStopDoesNotCutTheFetchShort) {
  slow_down_first_fetch(space, 1);
  auto lane = start_waiting("touch one");
  lane.signal(SIGTERM);
  await([&] { return space.exists("../fetching"); });
  space.ok("lane stop a");
  EXPECT_EQ(must(lane.wait()), 128 + SIGTERM);
  EXPECT_EQ(space.ok("lane apply a; git status --short"), "?? one\n");
}

TEST_F(OnPodman, AnEngineThatDoesNotAnswerGetsOneLineAndLeavesNothingToReap) {
  space.environment["CONTAINER_HOST"] = concat("unix://", space.root(), "/absent.sock");
  const auto ran = in_lane("true");
  EXPECT_THAT(ran, Fails("absent.sock"));
  EXPECT_EQ(std::ranges::count(ran.err, '\n'), 1);
  EXPECT_THAT(space.sh("lane reap"), Exits(0));
}

TEST_F(OnPodman, ALimitThatTheEngineIgnoresIsKeptByTheGuard) {
  EXPECT_THAT(in_lane("busybox dd if=/dev/zero of=/dev/null bs=200M count=1", "--allow-empty"), Exits(0));
  EXPECT_THAT(in_lane("busybox dd if=/dev/zero of=/dev/null bs=200M count=1", "--memory 96MiB"),
              AllOf(Not(Exits(0)), Says("memory limit of 96 MiB")));
  EXPECT_THAT(in_lane("sleep 60", "--timeout 1s"), Exits(124));
}

TEST_F(OnPodman, WorkThatIsTooLargeToComeBackStaysInTheContainer) {
  space.environment["LANEKEEP_VM_COPY_OUT"] = "1KiB";
  const auto ran = in_lane("head -c 5000 /dev/zero >large");
  EXPECT_THAT(ran, Fails("past the limit"));
  const auto message = space.last()["verdict"]["reasons"][0].get<std::string>();
  space.ok("lane reap; cd ..; " + split(message, '`').at(1));
  EXPECT_EQ(space.ok("tar -xOf ../work.tar tree/large | wc -c"), "5000\n");
  space.ok("podman rm --force --time 0 " + container());
}

TEST_F(OnPodman, ALaneLeavesNoTemporaryFile) {
  space.ok("mkdir ../temporary");
  space.environment["TMPDIR"] = space.root() + "/temporary";
  EXPECT_THAT(in_lane("touch one"), Exits(0));
  EXPECT_EQ(space.ok("find $TMPDIR $LANEKEEP_HOME -type f -size +1M"), "");
}

TEST_F(OnPodman, CheckpointsThatKeepFailingAreReportedOnce) {
  space.environment["LANEKEEP_CHECKPOINT_EVERY"] = "0.1s";
  space.environment["LANEKEEP_VM_COPY_OUT"] = "1KiB";
  const auto warnings = [&] {
    return space.sh("grep -c 'checkpoints are failing.*past the limit' ../lane.log").out;
  };
  auto lane = start_waiting("touch one");
  await([&] { return space.exists("../state/lanes/a/result/files/one"); });
  EXPECT_EQ(warnings(), "0\n");
  space.ok("lane shell a -- sh -c 'head -c 5000 /dev/zero >large'");
  await([&] { return warnings() != "0\n"; });
  space.ok("lane shell a -- sh -c 'sleep 2; rm large; touch two'");
  await([&] { return space.exists("../state/lanes/a/result/files/two"); });
  EXPECT_EQ(warnings(), "1\n");
}

TEST_F(OnPodman, AWorkTreeWhosePathIsTakenOrClosedGoesElsewhere) {
  space.environment["ON"] = with_image("127.0.0.1:1/taken:1");
  for (const auto* change : {"touch ../root$PWD/theirs", "rm ../root$PWD/theirs; chmod 700 ../root/var"}) {
    space.ok(concat("mkdir -p ../root$PWD; cp /bin/busybox ../root; ", change,
                    "; tar -c --owner 0 --group 0 -C ../root . | podman import -q - 127.0.0.1:1/taken:1"));
    EXPECT_THAT(space.sh("lane run $ON -- /busybox sh -c 'pwd; echo >>README.md'"),
                Prints("/.lanekeep/run/tree\n"));
  }
}

TEST_F(OnPodman, TheRealClaudeWorksThroughTheFrontDoorWithoutItsKey) {
  ASSERT_NE(variable("LANEKEEP_TEST_AGENTS"), "");
  const StandIn model(space, "model");
  model.write("command", "env >seen.txt");
  space.environment.insert({{"ANTHROPIC_API_KEY", kModelKey},
                            {"ANTHROPIC_BASE_URL", "http://127.0.0.1:" + space.environment["MODEL"]}});
  space.ok(concat("claude=$(readlink -f ", variable("LANEKEEP_TEST_AGENTS"), R"(/claude)
    for file in /usr/bin/bash /usr/bin/env /usr/bin/git $(ldd $claude /usr/bin/bash /usr/bin/git | grep -o '/lib[^ :]*\.so[^ :]*'); do
      install -D $file ../root$file
    done
    mkdir ../root/bin; ln -s ../usr/bin/bash ../root/bin/bash; ln -s bash ../root/bin/sh; cp $claude ../root/usr/bin/claude
    tar -c -C ../root . | podman import -q --change ENV=PATH=/usr/bin - 127.0.0.1:1/claude:1)"));
  ASSERT_THAT(space.sh("lane claude --on podman --image 127.0.0.1:1/claude:1 -- -p 'do it'"), Exits(0));
  EXPECT_THAT(space.ok("lane diff last"), AllOf(HasSubstr("+LANE_NAME=claude"), Not(HasSubstr(kModelKey))));
  EXPECT_THAT(space.ok("lane timeline last"), HasSubstr("seen.txt"));
}

}  // namespace
}  // namespace lanekeep::test
