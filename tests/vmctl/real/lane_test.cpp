// `lane run --vm` from end to end, and the design's invariants. The seventh needs no VM: see unit/.
#include <csignal>

#include "tests/support/canary.hpp"
#include "tests/vmctl/support/vm_space.hpp"

namespace lanekeep::test {
namespace {

// Two lanes at once, each of which waits to be told to go on, so that the tests can look at them alive.
// The tests run in order, and each takes the story one step further.
class TwoLanes : public NeedsVm {
 protected:
  struct Story {
    Canary approved, other;
    VmSpace space;
    std::optional<Child> first, second;
    std::string first_vm, second_vm;
  };

  void SetUp() override {
    NeedsVm::SetUp();
    if (IsSkipped() || HasFatalFailure() || story) return;
    auto made = std::make_unique<Story>();
    auto& at = made->space;
    // For root, the install, Lima and the state all lie where the VM's account cannot go.
    at.ok(concat("mkdir ~/install; cd '", at.install().root, "'; cp -r bin libexec share ~/install; cp ",
                 real_limactl(), " ~/install/bin"));
    at.environment["PATH"] = at.home() + "/install/bin:" + at.environment["PATH"];
    at.environment["DOCKER_HOST"] = "unix://" + at.home() + "/docker.sock";
    at.environment["HOST_ONLY"] = "1";
    at.ok(R"(python3 -c 'import socket, sys; socket.socket(socket.AF_UNIX).bind(sys.argv[1])' ~/docker.sock
             echo key >~/key; mkdir build; echo ignored >build/old; echo uncommitted >notes)");
    at.write("agent", R"sh(echo "$1" >"$1.txt"; mkdir -p build; echo ignored >build/new
echo "seen: $(git log --format=%s) $(cat notes) $(ls build) in $PWD"
git commit -qam x 2>/dev/null; echo "shim: $?"
/usr/lib/git-core/git update-ref refs/heads/x HEAD 2>/dev/null; echo "real git: $?"
for port in $2 $3; do
  bash -c 'exec 3<>/dev/tcp/127.0.0.1/${http_proxy##*:}; printf "CONNECT host.lane.internal:$0 HTTP/1.1\r\n\r\n" >&3; cat <&3' $port
done
env >build/env; echo waiting; until [ -e build/go ]; do sleep 1; done)sh");
    made->first = at.start(
        "first", concat("lane run --vm --name first --own first.txt --run-dir ~/run --processes 200 ",
                        "--purpose test --allow-net host.lane.internal:", made->approved.port(),
                        " -- sh agent first ", made->approved.port(), ' ', made->other.port()));
    made->second = at.start("second", "lane run --vm --name second --own second.txt -- sh agent second");
    for (const auto* name : {"first", "second"}) at.await_log(name, "waiting\n");
    made->first_vm = at.vm_of("first");
    made->second_vm = at.vm_of("second");
    story = std::move(made);
  }
  static void TearDownTestSuite() { story.reset(); }

  static VmSpace& space() { return story->space; }
  static Captured root_in(const std::string& vm, const std::string& script) {
    return space().sh(concat("lane vm exec --root ", vm, " --workdir $PWD -- sh -e"), script);
  }

  static inline std::unique_ptr<Story> story;
};

TEST_F(TwoLanes, RunUnderTheSameLayersAsInPlace) {
  EXPECT_THAT(space().log("first"), HasSubstr("shim: 86\nreal git: 128\n"));
  EXPECT_THAT(root_in(story->first_vm, "cat build/env").out,
              ::testing::AllOf(HasSubstr("LANE_NAME=first"), Not(HasSubstr("HOST_ONLY"))));
}

TEST_F(TwoLanes, ReachOnlyWhatWasApprovedAndOnlyThroughTheBroker) {
  EXPECT_THAT(space().log("first"), HasSubstr("\ncanary\n"));
  EXPECT_EQ(story->approved.visits(), 1);
  EXPECT_EQ(story->other.visits(), 0);
}

TEST_F(TwoLanes, Invariant1NoHostPathIsMounted) {
  EXPECT_EQ(root_in(story->first_vm, "cut -d ' ' -f 3 /proc/mounts | sort -u | xargs").out,
            "cgroup2 devpts devtmpfs ext4 iso9660 proc sysfs tmpfs\n");
  EXPECT_THAT(root_in(story->first_vm, "ls " + space().home()).err, HasSubstr("No such file"));
  // Nor is there a device from which root could mount one: 9 is 9p, and 0x1a is virtiofs.
  EXPECT_THAT(root_in(story->first_vm, "cat /sys/bus/virtio/devices/*/device").out,
              ::testing::AllOf(HasSubstr("0x0002"), Not(HasSubstr("0x0009")), Not(HasSubstr("0x001a"))));
}

TEST_F(TwoLanes, Invariant2TheHostsDockerSocketIsNotExposed) {
  const std::string find = "find /run /tmp /var/tmp /var/lib/lanekeep -name docker.sock 2>/dev/null";
  EXPECT_THAT(space().sh("find " + space().root() + " -type s -name docker.sock").out,
              HasSubstr("docker.sock"));
  EXPECT_EQ(root_in(story->first_vm, find + "; grep -i docker build/env /proc/net/unix").out, "");
  EXPECT_EQ(root_in(story->first_vm, "ss -Hltn | awk '{print $4}'").out, "0.0.0.0:22\n");
}

TEST_F(TwoLanes, Invariant3DataCrossesOnlyByExplicitTransfer) {
  EXPECT_THAT(space().log("first"), HasSubstr("seen: first uncommitted new in " + space().repo()));
  space().write("later", "written after the copy");
  EXPECT_EQ(root_in(story->first_vm, "ls | xargs").out, "README.md agent build first.txt notes src\n");
  EXPECT_FALSE(space().exists("first.txt"));
}

TEST_F(TwoLanes, Invariant4EachHasANewNameAndAFreshDisk) {
  EXPECT_NE(story->first_vm, story->second_vm);
  ASSERT_THAT(root_in(story->first_vm, "touch /mark; sync"), Exits(0));
  EXPECT_EQ(root_in(story->second_vm, "ls *.txt /mark").out, "second.txt\n");
}

TEST_F(TwoLanes, GuestRootCannotReachTheOtherLane) {
  const std::string port(
      trim(space().ok(concat("jq .ssh_port $LANEKEEP_HOME/vms/", story->second_vm, ".json"))));
  const auto greeting = [&](const char* address) {
    return concat("timeout 60 bash -c 'head -c 4 </dev/tcp/", address, '/', port, "'");
  };
  EXPECT_EQ(space().ok(greeting("127.0.0.1")), "SSH-");
  EXPECT_THAT(root_in(story->first_vm, greeting("192.168.5.2")).err, HasSubstr("Connection refused"));
}

TEST_F(TwoLanes, AThirdWaitsItsTurnAndCanBeInterrupted) {
  auto third = space().start("third", "lane run --vm --name third --read-only -- true");
  space().await_log("third", "waiting for a turn");
  EXPECT_EQ(space().listed("map(.state) | join(\" \")"), "running running waiting");
  third.signal(SIGINT);
  EXPECT_EQ(must(third.wait()), 130);
  EXPECT_EQ(space().listed("length"), "2");
}

TEST_F(TwoLanes, Invariant5AfterAKillExactlyThatVmGoesAndCloseCanBeRepeated) {
  // The watcher is held up, so that `lane reap` finds it at work.
  const std::string watcher(trim(space().ok(concat("pgrep -x -P ", story->second->pid(), " lane"))));
  space().ok("kill -STOP " + watcher);
  story->second->signal(SIGKILL);
  must(story->second->wait());
  EXPECT_EQ(
      space().ok(concat("lane reap --json 2>~/said | jq -r '.removed[].name' &",
                        "until grep -qs waiting ~/said; do sleep 0.1; done; kill -CONT ", watcher, "; wait")),
      story->second_vm + '\n');
  EXPECT_THAT(space().remains(), Not(Contains(HasSubstr(story->second_vm))));
  EXPECT_EQ(space().ok("cat $LANEKEEP_HOME/lanes/second/result/files/second.txt"), "second\n");
  for (int again = 0; again < 2; ++again)
    EXPECT_THAT(space().sh("lane vm close " + story->second_vm), Exits(0));
  EXPECT_THAT(root_in(story->first_vm, "true"), Exits(0));
}

TEST_F(TwoLanes, TheResultIsJudgedOnTheHostAndTheManifestNamesTheImage) {
  ASSERT_THAT(root_in(story->first_vm, "touch build/go"), Exits(0));
  EXPECT_EQ(must(story->first->wait()), 3) << space().log("first");
  EXPECT_THAT(space().processes(story->first_vm), IsEmpty());
  EXPECT_EQ(space().ok("jq -r '.changes[].path, .contract.seal.status, .vm.name' ~/run/manifest.json"),
            "first.txt\nenforced\n" + story->first_vm + '\n');
  EXPECT_EQ(space().ok("jq -r .contract.process_limit.by ~/run/manifest.json"), "cgroup v2\n");
  EXPECT_EQ(space().ok("jq -r .image.digest ~/run/manifest.json"),
            space().ok("lane image verify --json | jq -r .digest"));
  EXPECT_EQ(contains(space().log("first"), "is emulated"),
            space().ok("jq .vm.emulated ~/run/manifest.json") == "true\n");
  EXPECT_FALSE(space().exists("first.txt"));
}

}  // namespace
}  // namespace lanekeep::test
