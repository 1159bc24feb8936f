#include "common/sys/quote.hpp"
#include "tests/broker/rig/servers.hpp"
#include "tests/support/terminal.hpp"
#include "tests/vmctl/support/vm_space.hpp"

namespace lanekeep::test {
namespace {

using LiveInAVm = NeedsVm;

// One lane does everything, since a boot is costly. The image has bash, git, perl and little else.
TEST_F(LiveInAVm, WorksAsItDoesInPlace) {
  VmSpace space;
  const Servers servers(space);
  space.write("serve.pl", R"(use IO::Socket::INET;
my $server = IO::Socket::INET->new(LocalAddr => "127.0.0.1:3000", Listen => 5);
while (my $client = $server->accept) { print $client "served\n" })");
  space.write(
      "../policy.json",
      servers.expand(
          R"({"network": [{"to": "host.lane.internal:{PROXY}", "purpose": "a test", "requests": ["GET /open"]}]})"));
  space.ok("lane approve plan ../policy.json");
  const auto started = space.sh(
      "lane run --vm --detach --name far --timeout 10m --policy ../policy.json --publish 8100:3000 -- "
      "sh -c 'perl serve.pl & echo ready; read -r line; echo $line >>README.md'");
  ASSERT_THAT(started, Exits(0));
  const auto inside = [&](const std::string& script) {
    return space.sh("lane shell far -- bash -c " + shell_quote(servers.expand(script)));
  };
  const auto get = [&](const std::string& port) {
    return inside("exec 3<>/dev/tcp/host.lane.internal/" + port +
                  " && printf 'GET /hello HTTP/1.0\\r\\n\\r\\n' >&3 && tail -1 <&3")
        .out;
  };
  EXPECT_THAT(inside("touch .git/x"), Exits(1));
  wait_until([&] { return contains(space.ok("lane list --json"), R"("ports":[3000])"); });
  EXPECT_EQ(space.sh("socat -u TCP:127.0.0.1:8100 -").out, "served\n");

  EXPECT_THAT(get("{PROXY}"), HasSubstr("is not among its requests"));
  EXPECT_EQ(get("{HTTP}"), "");
  EXPECT_THAT(space.sh(servers.expand("lane allow far host.lane.internal:{HTTP} --purpose test")), Exits(0));
  EXPECT_EQ(get("{HTTP}"), "hello\n");
  EXPECT_THAT(space.sh("lane deny far host.lane.internal"), Exits(0));
  EXPECT_EQ(get("{HTTP}"), "");
  EXPECT_THAT(inside("getent hosts other.lane.test"), Exits(2));
  EXPECT_THAT(space.sh("lane allow far").out, HasSubstr("other.lane.test"));

  UserTerminal terminal(space.shell("exec lane attach far"));
  terminal.wait_for("ready");
  terminal.type("typed\n");
  terminal.wait_for("README.md");
  EXPECT_EQ(terminal.finish(), 0);
  EXPECT_THAT(space.ok("lane diff far"), HasSubstr("+typed"));
}

}  // namespace
}  // namespace lanekeep::test
