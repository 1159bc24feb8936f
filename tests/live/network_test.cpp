// Names, direct connections, lane allow and lane deny.
#include <netinet/in.h>
#include <sys/mount.h>
#include <sys/socket.h>

#include <csignal>

#include "common/sys/path.hpp"
#include "tests/lane/agents/support/stand_in.hpp"
#include "tests/live/live_space.hpp"

namespace lanekeep::test {
namespace {

class Network : public LiveForEachUser {
 protected:
  void allow(const std::string& port) const {
    space.ok(servers.expand("lane allow one host.lane.internal:" + port + " --purpose test"));
  }
  [[nodiscard]] Captured inside(const std::string& script) const {
    return space.inside(
        servers.expand("unset http_proxy https_proxy HTTP_PROXY HTTPS_PROXY NODE_USE_ENV_PROXY; " + script));
  }

  Servers servers{space};
};
FOR_EACH_USER(Network);

TEST_P(Network, AllowAndDenyHoldAtOnceForTheProxyAndForDirectConnections) {
  space.detach();
  const auto by_proxy = servers.expand("curl -s http://host.lane.internal:{HTTP}/hello");
  EXPECT_THAT(space.inside(by_proxy).out, HasSubstr("ask the operator"));
  EXPECT_THAT(inside(by_proxy), Exits(6));
  allow("{HTTP}");
  EXPECT_EQ(space.inside(by_proxy).out, "hello\n");
  EXPECT_EQ(inside(by_proxy).out, "hello\n");
  space.ok("lane deny one host.lane.internal");
  EXPECT_THAT(space.inside(by_proxy).out, HasSubstr("the operator has closed it"));
  EXPECT_THAT(inside(by_proxy), Exits(6));
  // Its address is no way round.
  const auto* by_address = "curl -s http://127.77.0.1:{HTTP}/hello";
  EXPECT_THAT(inside(by_address), Not(Exits(0)));
  allow("{HTTP}");
  EXPECT_EQ(inside(by_address).out, "hello\n");
  EXPECT_THAT(space.interventions(), HasSubstr(servers.expand("allow host.lane.internal:{HTTP} test\n")));
  EXPECT_THAT(space.interventions(), HasSubstr("deny host.lane.internal\n"));
  space.finish();
  EXPECT_THAT(space.ok("lane report one"), HasSubstr("deny host.lane.internal"));
  EXPECT_THAT(space.sh("lane resume one -- " + by_proxy).out, HasSubstr("is denied"));
}

TEST_P(Network, ALookupForOneFamilyIsAnswered) {
  space.detach("--allow-net api.lane.test --purpose test");
  // getent passes AI_ADDRCONFIG, as many programs do.
  const auto first_address = [&](const std::string& question) {
    const auto answer = inside("getent " + question).out;
    return answer.substr(0, answer.find(' '));
  };
  EXPECT_EQ(first_address("ahostsv4 api.lane.test"), "127.77.0.1");
  EXPECT_EQ(first_address("ahostsv4 localhost"), "127.0.0.1");
  EXPECT_EQ(first_address("ahostsv6 ip6-localhost"), "::1");
  EXPECT_EQ(first_address("ahosts ::1"), "::1");
  EXPECT_EQ(first_address("ahostsv4 other.lane.test"), "");
}

TEST_P(Network, DenyClosesOpenConnectionsToThatDestinationAndNoOther) {
  space.detach(
      servers.expand("--allow-net '*.lane.test:{ECHO}' --allow-net 127.0.0.1:{ECHO} --purpose test"));
  space.write("hold.py", servers.expand(R"(
import socket, sys
def tunnel(host):
    link = socket.create_connection(("127.0.0.1", 61780))
    link.sendall(f"CONNECT {host}:{ECHO} HTTP/1.1\r\n\r\n".encode())
    assert b"200" in link.recv(999)
    return link
def echoes(link):
    try:
        link.sendall(b"ping")
        seen = b""
        while not seen.endswith(b"ping") and (more := link.recv(99)): seen += more
        return seen.endswith(b"ping")
    except OSError: return False
links = [tunnel("api.lane.test"), socket.create_connection(("api.lane.test", {ECHO})), tunnel("other.lane.test")]
for _ in 1, 2:
    print(*map(echoes, links), flush=True)
    input()
)"));
  UserTerminal terminal(space.shell("exec lane shell one -- python3 hold.py"));
  terminal.wait_for("True True True");
  space.ok("lane deny one API.lane.test.");
  terminal.type("\n\n");
  terminal.wait_for("False False True");
  EXPECT_EQ(terminal.finish(), 0);
}

TEST_P(Network, DenyAlsoStopsABrokeredKeyUntilItIsLifted) {
  space.environment["SECRET"] = kKey;
  space.write(
      "../policy.json",
      servers.expand(
          R"({"secrets": [{"name": "KEY", "from": "env:SECRET", "upstream": "http://localhost:{HTTP}", "url_env": "URL"}]})"));
  space.ok("lane approve plan ../policy.json");
  space.detach("--policy ../policy.json");
  EXPECT_EQ(space.inside("curl -s $URL/hello").out, "hello\n");
  space.ok("lane deny one localhost");
  EXPECT_THAT(space.inside("curl -s $URL/hello").out, HasSubstr("closed"));
  space.ok(servers.expand("lane allow one localhost:{HTTP} --purpose again"));
  EXPECT_EQ(space.inside("curl -s $URL/hello").out, "hello\n");
}

TEST_P(Network, AllowWithNoHostListsTheDenialsAndLetsTheOperatorPick) {
  space.detach();
  space.inside(servers.expand("getent ahosts docs.lane.test; curl http://host.lane.internal:{HTTP}/hello"));
  wait_until([&] { return space.json("lane allow one --json").at("denied").size() == 2; });
  EXPECT_THAT(space.ok("lane list"), HasSubstr("2 denied"));
  EXPECT_THAT(space.sh("lane allow one https://a.lane.test/ --purpose x").err,
              HasSubstr("write a.lane.test:443"));
  EXPECT_THAT(space.sh("lane allow one a.lane.test").err, HasSubstr("--purpose"));
  UserTerminal terminal(space.shell("exec lane allow"));
  terminal.wait_for("or nothing:");
  terminal.type("2\n");
  terminal.wait_for("What for?");
  terminal.type("The API\n");
  EXPECT_EQ(terminal.finish(), 0);
  EXPECT_EQ(inside("curl -s http://host.lane.internal:{HTTP}/hello").out, "hello\n");
  EXPECT_EQ(space.json("lane allow one --json").at("denied"),
            Json::parse(R"([{"to": "docs.lane.test:443", "count": 1}])"));
  EXPECT_THAT(space.interventions(), HasSubstr(" The API\n"));
  EXPECT_THAT(space.finish().err, HasSubstr("--allow-net docs.lane.test"));
}

TEST_P(Network, TheHostLooksUpOnlyANameThatIsAllowed) {
  // In the test's own network and mounts, the host's resolver is a socket that answers nothing.
  const UniqueFd resolver(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(53), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  ASSERT_EQ(::bind(resolver.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  const Environment covers{{"/etc/resolv.conf", "nameserver 127.0.0.1\noptions timeout:1 attempts:1\n"},
                           {"/etc/nsswitch.conf", "hosts: files dns\n"}};
  for (const auto& [path, content] : covers) {
    const auto cover = concat(space.root(), '/', name_of(path));
    must(write_file(cover, content, 0644));
    ASSERT_EQ(::mount(cover.c_str(), path.c_str(), nullptr, MS_BIND, nullptr), 0) << path;
  }
  const auto queries_after = [&](const std::string& command) {
    space.ok("lane run --allow-empty --allow-net wanted.lane.test:80 --purpose test -- sh -c " +
             shell_quote(command + "; :"));
    std::string packet(512, '\0');
    packet.resize(std::max<ssize_t>(::recv(resolver.get(), packet.data(), packet.size(), 0), 0));
    return packet;
  };
  EXPECT_EQ(queries_after("getent hosts wanted.lane.test; curl --noproxy '*' http://secret.lane.test"), "");
  EXPECT_EQ(space.last().at("denied").at(0).at("to"), "secret.lane.test");
  EXPECT_THAT(queries_after("curl --noproxy '*' http://wanted.lane.test"), HasSubstr("wanted"));
  for (const auto& [path, content] : covers) ::umount2(path.c_str(), MNT_DETACH);
}

TEST_P(Network, ADirectConnectionIsHeldToTheSameRules) {
  space.detach(servers.expand(
      "--allow-net host.lane.internal:{HTTPS} --allow-net api.lane.test:{HTTP} --purpose test"));
  EXPECT_EQ(inside("curl -sk https://host.lane.internal:{HTTPS}/hello").out, "hello\n");
  EXPECT_THAT(inside("curl -sSk --connect-to ::host.lane.internal:{HTTPS} https://other.lane.test/hello").err,
              HasSubstr("access denied"));
  EXPECT_THAT(inside("curl -s http://host.lane.internal/").out, HasSubstr("is for another port"));
  EXPECT_THAT(inside("curl -s http://api.lane.test:{HTTP}/hello"), Not(Exits(0)));
  EXPECT_EQ(space.entry().at("ports"), Json::array());
  space.finish();
  EXPECT_THAT(space.ok("cat $LANEKEEP_HOME/lanes/one/audit.jsonl"),
              HasSubstr("a loopback address that no exception names"));
}

// Each fails until its destination is allowed.
class Clients : public ::testing::Test {
 protected:
  void expect_reaches(const std::string& port, const std::string& command, const std::string& output) {
    space.detach(flags);
    const auto script =
        servers.expand("unset http_proxy https_proxy HTTP_PROXY HTTPS_PROXY NODE_USE_ENV_PROXY; " + command);
    EXPECT_THAT(space.inside(script), Not(Exits(0)));
    EXPECT_THAT(space.ok("lane allow one"), HasSubstr("host.lane.internal"));
    space.ok(servers.expand("lane allow one host.lane.internal:" + port + " --purpose test"));
    const auto reached = space.inside(script);
    EXPECT_EQ(reached.out, output) << reached.err;
  }

  LiveSpace space{User::kOrdinary};
  Servers servers{space};
  std::string flags;
};

TEST_F(Clients, NodesFetch) {
  if (!add_tools(space, "LANEKEEP_TEST_NODE")) GTEST_SKIP() << "Node is found by ./dev test";
  expect_reaches(
      "{HTTP}",
      "node -e 'fetch(\"http://host.lane.internal:{HTTP}/hello\").then(r => r.text()).then(console.log)'",
      "hello\n\n");
}

TEST_F(Clients, Java) {
  space.write("Get.java", R"(class Get { public static void main(String[] words) throws Exception {
    java.net.URI.create(words[0]).toURL().openStream().transferTo(System.out); } })");
  expect_reaches("{HTTP}", "java Get.java http://host.lane.internal:{HTTP}/hello", "hello\n");
}

TEST_F(Clients, GoWithItsOwnResolver) {
  space.write("get.go", R"(package main
import ("io"; "net"; "os")
func main() {
  link, err := net.Dial("tcp", os.Args[1])
  if err != nil { panic(err) }
  io.WriteString(link, "GET /hello HTTP/1.0\r\n\r\n")
  io.Copy(os.Stdout, link)
})");
  space.ok("go build -o get get.go");
  expect_reaches("{HTTP}", "set -o pipefail; GODEBUG=netdns=go ./get host.lane.internal:{HTTP} | tail -1",
                 "hello\n");
}

TEST_F(Clients, Ssh) {
  const auto tools = variable("LANEKEEP_TEST_SSHD");
  ASSERT_FALSE(tools.empty() && in_ci());
  if (tools.empty()) GTEST_SKIP() << "sshd is found by ./dev test";
  space.ok("ssh-keygen -q -N '' -t ed25519 -f ../host; ssh-keygen -q -N '' -t ed25519 -f key");
  const auto sshd =
      must(spawn(space.shell(concat("exec ", tools, "/sshd -D -f /dev/null -p 2222 -h ", space.root(),
                                    "/host -o ListenAddress=127.0.0.1 -o PidFile=none -o StrictModes=no -o "
                                    "AuthorizedKeysFile=$PWD/key.pub"))));
  space.ok("socat -u /dev/null TCP:127.0.0.1:2222,retry=200,interval=0.05");
  expect_reaches("2222",
                 concat("ssh -F /dev/null -i key -p 2222 -o StrictHostKeyChecking=no ",
                        trim(space.ok("id -un")), "@host.lane.internal 'echo $((6 * 7))'"),
                 "42\n");
}

TEST_F(Clients, Psql) {
  if (!add_tools(space, "LANEKEEP_TEST_POSTGRES")) GTEST_SKIP() << "PostgreSQL is found by ./dev test";
  space.ok("initdb --no-sync -A trust -U tester ../database");
  auto postgres = must(spawn(space.shell("exec postgres -D ../database -k '' -h 127.0.0.1 2>/dev/null")));
  wait_until([&] { return space.sh("pg_isready -h 127.0.0.1").status == 0; });
  flags = concat("--read ", variable("LANEKEEP_TEST_POSTGRES"), "/..");
  expect_reaches("5432", "psql -At -h host.lane.internal -U tester postgres -c 'select 6 * 7'", "42\n");
  postgres.signal(SIGQUIT);
  must(postgres.wait());
}

}  // namespace
}  // namespace lanekeep::test
