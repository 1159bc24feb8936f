// lane shell, and who may use the control socket.
#include "tests/live/live_space.hpp"

namespace lanekeep::test {
namespace {

using Shell = LiveForEachUser;
FOR_EACH_USER(Shell);

constexpr const char* kBoundary =
    "readlink /proc/self/ns/*; grep -E '^(Cap|Seccomp|NoNewPrivs|Uid|Gid)' /proc/self/status; "
    "cat /proc/self/cgroup /proc/self/limits; pwd; echo $HOME $PATH";

TEST_P(Shell, HasTheLanesFilesProcessesNetworkAndBoundary) {
  space.write(space.home() + "/canary", "private");
  space.environment["SOME_TOKEN"] = "made-up-token-0123456789";
  space.detach("--copy --processes 200",
               concat('(', kBoundary, ") >/tmp/own; socat TCP-LISTEN:9000,fork 'SYSTEM:echo served' &"));
  wait_until([&] { return space.inside("socat -u TCP:127.0.0.1:9000 -").out == "served\n"; });
  EXPECT_EQ(space.inside(kBoundary).out, space.inside("cat /tmp/own").out);
  EXPECT_THAT(space.inside("kill $(pgrep -xo socat)"), Exits(0));
  EXPECT_EQ(space.inside("ls /proc/self/fd").out, "0\n1\n2\n3\n");

  for (const auto& blocked : {concat("cat ", space.home(), "/canary"), concat("touch .git/x"),
                              concat("printenv SOME_TOKEN"), concat("ls ", space.state())}) {
    EXPECT_THAT(space.sh(blocked), Exits(0)) << blocked;
    EXPECT_THAT(space.inside(blocked), Not(Exits(0))) << blocked;
  }
  space.ok("rm .git/x");
  EXPECT_THAT(space.inside("git commit --allow-empty -m mine"), Exits(86));
  EXPECT_THAT(space.interventions(), HasSubstr("shell bash -c git commit --allow-empty -m mine\n"));
}

TEST_P(Shell, CarriesStreamsAndStatusAndLeavesTheLaneRunning) {
  space.detach();
  const auto ran = space.sh("lane shell one -- sh -c 'cat; echo wrong >&2; exit 9'", "typed");
  EXPECT_THAT(ran, Exits(9));
  EXPECT_EQ(ran.out, "typed");
  EXPECT_EQ(ran.err, "wrong\n");
  EXPECT_EQ(space.sh("lane shell one", "echo $LANE_NAME").out, "one\n");
  EXPECT_EQ(space.ok("head -c 20M /dev/zero | lane shell one -- cat | wc -c"), "20971520\n");
  EXPECT_EQ(space.ok("lane shell one -- echo $(seq 20000) | wc -w"), "20000\n");
  EXPECT_THAT(space.sh("lane shell one -- no-such-program"), Exits(127));
  EXPECT_THAT(space.finish(), Exits(0));
  EXPECT_THAT(space.sh("lane shell one").err, HasSubstr("one is not running"));
}

TEST_P(Shell, AtATerminalHasJobControlAndItsCommandEndsWithTheClient) {
  space.detach();
  {
    UserTerminal terminal(space.shell("exec lane shell one"));
    terminal.type("sh -c 'echo in-$((6 * 7)); exec sleep 601'\n");
    terminal.wait_for("in-42");
    terminal.type("\x1a");
    terminal.wait_for("Stopped");
    terminal.resize(31, 97);
    terminal.type("until [ \"$(stty size)\" = '31 97' ]; do sleep 0.05; done; echo sized-$?; fg\n");
    terminal.wait_for("sized-0");
    EXPECT_THAT(space.inside("pgrep -fx 'sleep 601'"), Exits(0));
  }
  wait_until([&] { return space.inside("pgrep -fx 'sleep 601'").status == 1; });
}

TEST_P(Shell, WorksUnderEveryProfile) {
  for (const std::string profile : {"locked", "compat"}) {
    space.detach("--allow-net api.lane.test --purpose test --profile " + profile,
                 concat('(', kBoundary, ") >/tmp/new; mv /tmp/new /tmp/own"));
    wait_until([&] { return space.inside("test -e /tmp/own").status == 0; });
    EXPECT_EQ(space.inside(kBoundary).out, space.inside("cat /tmp/own").out) << profile;
    EXPECT_THAT(space.inside("getent hosts api.lane.test").out, StartsWith("127.77.0.1 ")) << profile;
    EXPECT_EQ(space.inside("touch README.md").status, profile == "locked" ? 1 : 0);
    space.finish();
    space.ok("lane discard one --force");
  }
}

TEST_P(Shell, WithoutNamespacesHasTheSameNarrowWayOutAndNoKey) {
  const Servers servers(space);
  space.ok(
      servers.expand("unshare -Ur sh -c 'echo 0 >/proc/sys/user/max_user_namespaces; exec setpriv "
                     "--bounding-set -all --inh-caps -all "
                     "lane run --detach --name one --best-effort --allow-net host.lane.internal:{HTTP} "
                     "--purpose test -- sleep 600'"));
  EXPECT_EQ(space.inside(servers.expand("curl -s http://host.lane.internal:{HTTP}/hello")).out, "hello\n");
  for (const auto& blocked : {servers.expand("curl -s http://127.0.0.1:{HTTP}/hello"),
                              concat("cat ", space.state(), "/lanes/one/control.key")}) {
    EXPECT_THAT(space.sh(blocked), Exits(0)) << blocked;
    EXPECT_THAT(space.inside(blocked), Not(Exits(0))) << blocked;
  }
  EXPECT_THAT(space.sh("lane publish one 3000").err, HasSubstr("no network of its own"));
}

TEST_P(Shell, TheStateFolderMayHaveALongPath) {
  space.environment["LANEKEEP_HOME"] = concat(space.state(), '/', std::string(120, 'x'));
  space.detach();
  EXPECT_EQ(space.inside("echo there").out, "there\n");
}

TEST_P(Shell, NoLaneCanUseTheseCommands) {
  space.detach(concat("--read ", space.root(), " --read ", space.install().bin("..")));
  for (const auto* command : {"shell one -- true", "allow one a.lane.test --purpose x",
                              "deny one a.lane.test", "publish one 8000", "attach one", "wait one"}) {
    const auto tried =
        space.inside(concat("LANEKEEP_HOME=", space.state(), ' ', space.install().bin("lane"), ' ', command));
    EXPECT_THAT(tried, Exits(125)) << command;
    EXPECT_THAT(tried.err, HasSubstr("only the operator")) << command;
  }
  // One that could reach the socket, as without a mount namespace, would still lack the key.
  space.ok("cd $LANEKEEP_HOME/lanes/one; cp control.key ~/key; printf wrong >control.key");
  EXPECT_THAT(space.sh("lane allow one a.lane.test --purpose x").err, HasSubstr("only the operator"));
  EXPECT_THAT(space.interventions(), Not(HasSubstr("\nallow")));
  space.ok("cp ~/key $LANEKEEP_HOME/lanes/one/control.key; lane allow one a.lane.test --purpose x");
  EXPECT_THAT(space.interventions(), HasSubstr("\nallow"));
}

}  // namespace
}  // namespace lanekeep::test
