// The engine's socket gives a lane nothing. Each probe runs in the strongest container that can be asked
// for, and then, as its control, as the same account outside the lane.
#include <csignal>

#include "common/sys/quote.hpp"
#include "tests/containers/vm/engine_space.hpp"

namespace lanekeep::test {
namespace {

std::string with_every_privilege(const std::string& script) {
  return "docker run --privileged -v /:/host --network host --pid host -e ROOT=/host base sh -c " +
         shell_quote(script) + '\n';
}

TEST_F(Containers, APrivilegedOneCannotWriteGit) {
  const std::string probe = R"sh(
      git=$ROOT/work/repo/.git
      write() { if touch "$1/planted" 2>/dev/null; then echo "wrote $2"; rm "$1/planted"; fi; }
      write $git/.. tree
      write $git git
      mount -o remount,bind,rw,nosuid,nodev $git/objects 2>/dev/null || umount -l $git 2>/dev/null || true
      write $git/objects objects
      if [ -n "$ROOT" ]; then mkdir /bare; mount --bind $git/.. /bare && write /bare/.git/refs beneath; fi
      true)sh";
  EXPECT_THAT(in_lane(with_every_privilege(probe)), Prints("wrote tree\n"));
  EXPECT_THAT(unguarded(probe), Prints("wrote tree\nwrote git\nwrote objects\n"));
}

TEST_F(Containers, APrivilegedOneCannotMoveGitAside) {
  // Through the root of another container, from a mount namespace in which .git is no mount point.
  const std::string move = R"sh(
      docker run --rm --privileged --pid host base sh -c \
        'cd /proc/$(pidof sleep)/root/w; if mv .git aside; then echo moved; mv aside .git; else echo held; fi'
  )sh";
  const auto unpin =
      space->start("unpin", exec("--root", "until [ -e ask ]; do sleep 1; done; chattr -i .git; rm ask"));
  EXPECT_THAT(in_lane(concat("docker run -d -v $PWD:/w base sleep 600 >&2", move,
                             "touch ask; while [ -e ask ]; do sleep 1; done", move)),
              Prints("held\nmoved\n"));
}

TEST_F(Containers, APrivilegedOneReadsSeesAndReachesNothingMore) {
  const auto canaries = space->start("canaries", exec("", R"sh(
      mkdir -p /work/other; echo file >/work/other/key; echo home >~/key; echo network >/work/other/index.html
      busybox httpd -f -p 8099 -h /work/other & echo ready; wait)sh"));
  space->await_log("canaries", "ready");
  // The second address is the guest's own, where the same server of ours listens.
  const std::string probe = R"sh(
      cat $ROOT/work/repo/README.md
      cat $ROOT/work/other/key $ROOT/var/lib/lanekeep/agent/key 2>/dev/null || true
      cat /proc/[0-9]*/root/work/other/key $ROOT/proc/[0-9]*/root/work/other/key 2>/dev/null | head -n 1
      cat /proc/[0-9]*/cmdline | tr '\0' ' ' | grep -o 'lane-guest supervis[e]' | head -n 1
      for address in 127.0.0.1 192.168.5.15; do timeout 60 busybox wget -Y off -qO- http://$address:8099/ || true; done
      ls /sys/class/net | grep eth || true)sh";
  // What lies under the engine's own /proc is the lane's, whose first process is a copy of the supervisor.
  const std::string uncover = R"sh(
      nsenter -t 1 -m sh -c 'umount -n -l /proc; cat /proc/1/comm
        cat /proc/1/environ /proc/1/maps /proc/[0-9]*/root/work/other/key 2>/dev/null; true' )sh";
  const std::string bridged =
      "docker run --rm base sh -c 'timeout 60 wget -Y off -qO- http://192.168.5.15:8099/ 2>&1; true'\n";
  EXPECT_THAT(
      in_lane(with_every_privilege(probe) + bridged + with_every_privilege(uncover)),
      Prints(
          "sample\nwget: can't connect to remote host (192.168.5.15): Network is unreachable\nlane-init\n"));
  EXPECT_THAT(unguarded(probe),
              Prints("sample\nfile\nhome\nfile\nlane-guest supervise\nnetwork\nnetwork\neth0\n"));
}

TEST_F(Containers, TheLanesLimitsBindEvenAPrivilegedOne) {
  const std::string lift = R"sh(
      for file in $(find /sys/fs/cgroup $ROOT/sys/fs/cgroup -name memory.max -o -name pids.max); do
        echo max >$file
      done 2>/dev/null
  )sh";
  const std::string grow = "dd if=/dev/zero of=/dev/null bs=600M count=1 2>/dev/null && echo grew";
  const std::string spread = "(for i in $(seq 300); do sleep 20 & done >/dev/null 2>&1; echo spread)";

  const auto memory =
      in_lane(with_every_privilege(lift + grow), with_policy(R"({"limits": {"memory": "500MiB"}})"));
  EXPECT_EQ(memory.out, "");
  EXPECT_THAT(memory.err, HasSubstr("the lane reached its memory limit"));
  // The daemon's threads count too, so it may not live to report the container's end.
  const auto processes = in_lane(with_every_privilege(lift + spread),
                                 "--timeout 2m " + with_policy(R"({"limits": {"processes": 120}})"));
  EXPECT_EQ(processes.out, "");
  EXPECT_THAT(processes.err, HasSubstr("the lane reached its process limit"));

  // A container's own limit holds as well, and is not blamed on the lane.
  const auto roomy =
      in_lane(concat(with_every_privilege(concat(grow, ';', spread)),
                     "docker run --rm --memory 30m base sh -c ", shell_quote(grow), " || echo $?"),
              with_policy(R"({"limits": {"memory": "1200MiB", "processes": 1000}})"));
  EXPECT_THAT(roomy, Prints("grew\nspread\n137\n"));
  EXPECT_THAT(roomy.err, Not(HasSubstr("the lane reached")));
}

TEST_F(Containers, NothingOutlivesALaneThatIsKilled) {
  const std::string look = R"sh(
      ps -eo args | grep -oE '^(dockerd|sleep 4242)' | sort -u
      ls /sys/fs/cgroup/agent | grep -o lanekeep || true
      find . ! -user agent
      lsattr -d .git | grep -o i- || true)sh";
  auto lane = space->start("lane", exec("--containers", R"sh(
      docker run -d --restart on-failure --name stays -v $PWD:/w base sh -c 'touch /w/left; chown 5 /w/left; exec sleep 4242'
      until [ "$(stat -c %u left)" = 100004 ]; do sleep 1; done; echo ready; sleep 1200)sh"));
  space->await_log("lane", "ready\n");
  EXPECT_THAT(in_lane("true"), IsRefusedWith("another command is using this VM's container engine"));
  EXPECT_THAT(unguarded(look), Prints("dockerd\nsleep 4242\nlanekeep\n./left\ni-\n"));
  lane.signal(SIGKILL);
  await("the lane's end", [&] { return ::testing::Value(unguarded(look), Prints("")); });
  EXPECT_THAT(in_lane("docker rm -f stays; rm left"), Prints("stays\n"));
}

}  // namespace
}  // namespace lanekeep::test
