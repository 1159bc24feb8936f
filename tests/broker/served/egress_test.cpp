#include "broker/announcement.hpp"
#include "tests/broker/rig/rig.hpp"
#include "tests/support/terminal.hpp"

namespace lanekeep::test {
namespace {

using ::testing::EndsWith;

class Egress : public Rig {
 protected:
  // The name, and the loopback address that it resolves to, on both web ports.
  void allow_the_api() {
    for (const auto* host : {"api.lane.test", "127.0.0.1"}) {
      for (const auto* port : {":{HTTP}", ":{HTTPS}"}) allow(concat(host, port));
    }
  }
  [[nodiscard]] std::string status_of_connect(const std::string& to) const {
    return ask("CONNECT " + to + " HTTP/1.1\r\n\r\n").substr(9, 3);
  }
};

TEST_F(Egress, EmptyRulesDenyAllAndTheDenialNamesTheFlag) {
  open();
  EXPECT_EQ(space.ok("curl -s --noproxy '*' http://api.lane.test:$HTTP/hello"), "hello\n");  // The control.
  const auto flag = servers.expand("--allow-net api.lane.test:{HTTP} --purpose TEXT");
  EXPECT_THAT(
      space.ok("curl -si http://api.lane.test:$HTTP/denied"),
      AllOf(StartsWith("HTTP/1.1 403 Forbidden (needs " + flag), EndsWith("lane run " + flag + "\n")));
  EXPECT_THAT(ask("CONNECT api.lane.test:443 HTTP/1.1\r\n\r\n"),
              StartsWith("HTTP/1.1 403 Forbidden (needs --allow-net api.lane.test:443 "));
  EXPECT_THAT(servers.seen(), Not(HasSubstr("/denied")));
  EXPECT_THAT(all_events(),
              HasSubstr("{'type':'connection','to':'api.lane.test:443','allowed':false,"
                        "'reason':'there is no network exception','needs':'api.lane.test:443'}"));
}

TEST_F(Egress, AnUnusedBrokerStartsNoProcess) {
  setting.program = "/nonexistent";
  handle = must(broker::Broker::open(setting));
  EXPECT_EQ(handle->event_fd(), -1);
  EXPECT_EQ(all_events(), "");
}

TEST_F(Egress, NodeIsSlowedOnlyWhereItHasSomewhereToGo) {
  EXPECT_FALSE(broker::lane_variables({}).contains("NODE_USE_ENV_PROXY"));
  EXPECT_EQ(broker::lane_variables({.network = {{"a.test", "a test"}}}).at("NODE_USE_ENV_PROXY"), "1");
}

TEST_F(Egress, AnExceptionOpensOneHostAndPort) {
  allow_the_api();
  open();
  EXPECT_EQ(space.ok("curl -s http://api.lane.test:$HTTP/hello"), "hello\n");
  EXPECT_EQ(space.ok("curl -s --cacert $CA https://api.lane.test:$HTTPS/hello"), "hello\n");
  EXPECT_EQ(status_of_connect("other.lane.test:{HTTPS}"), "403");
  EXPECT_EQ(status_of_connect("api.lane.test:{ECHO}"), "403");
  EXPECT_THAT(all_events(),
              HasSubstr(servers.expand("'to':'api.lane.test:{HTTPS}','allowed':true,'purpose':'a test'")));
}

TEST_F(Egress, EverySpellingOfANameGetsOneRuling) {
  allow("BÜCHER.lane.test.:{HTTP}");
  allow("0x7f.1:{HTTP}");
  open();
  for (const auto* host :
       {"xn--bcher-kva.lane.test", "Bücher.LANE.test.", "2130706433", "[::ffff:127.0.0.1]"}) {
    EXPECT_EQ(status_of_connect(concat(host, ":{HTTP}")), "200") << host;
    EXPECT_EQ(status_of_connect(concat(host, ":{ECHO}")), "403") << host;
  }
}

TEST_F(Egress, ANameThatResolvesToLoopbackNeedsThatAddressNamed) {
  allow("*.lane.test:{HTTP}");
  allow("localhost:{HTTP}");
  allow("*.lane.test:{ECHO}");
  allow("127.0.0.1:{ECHO}");
  open();
  EXPECT_THAT(ask("GET http://api.lane.test:{HTTP}/hello HTTP/1.1\r\n\r\n"),
              AllOf(StartsWith("HTTP/1.1 403"), HasSubstr("resolves to 127.0.0.1, a loopback address"),
                    HasSubstr(servers.expand("--allow-net 127.0.0.1:{HTTP}"))));
  EXPECT_EQ(status_of_connect("localhost:{HTTP}"), "403");
  EXPECT_THAT(servers.seen(), Not(HasSubstr("GET")));
  EXPECT_EQ(status_of_connect("api.lane.test:{ECHO}"), "200");
}

TEST_F(Egress, HostLaneInternalIsTheHostsLoopback) {
  allow("host.lane.internal:{HTTP}");
  allow("host.lane.internal:9");
  allow("missing.lane.test");
  open();
  EXPECT_EQ(space.ok("curl -s http://host.lane.internal:$HTTP/hello"), "hello\n");
  EXPECT_EQ(status_of_connect("host.lane.internal:{ECHO}"), "403");
  EXPECT_THAT(space.ok("curl -si http://host.lane.internal:9/"),
              AllOf(HasSubstr(" 502 "), HasSubstr("refused")));
  EXPECT_THAT(ask("CONNECT missing.lane.test:443 HTTP/1.1\r\n\r\n"),
              HasSubstr("cannot resolve missing.lane.test"));
}

// Prints how a handshake for the name $1 ends, in a tunnel to api.lane.test. $2 is how the hello is sent.
constexpr const char* kHandshake = R"py(
import os, socket, ssl, sys, time
name, manner = sys.argv[1:]
client = socket.create_connection(("127.0.0.1", int(os.environ["LANEKEEP_BROKER_PORT"])))
client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
context = ssl.create_default_context(cafile=os.environ["CA"])
context.check_hostname = False
incoming, outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
try:
    context.wrap_bio(incoming, outgoing, server_hostname=name or None).do_handshake()
except ssl.SSLWantReadError:
    hello = outgoing.read()
if manner == "in-records":
    hello = b"".join(hello[:3] + bytes([0, len(hello[at:at + 50])]) + hello[at:at + 50] for at in range(5, len(hello), 50))
if manner == "too-long":
    hello = b"\x16\x03\x01\x00\x04\x01\x02\x00\x00" + (b"\x16\x03\x01\x00\x32" + bytes(50)) * 2383
if manner == "after-an-alert":
    hello = b"\x15\x03\x01\x00\x02\x01\x5a" + hello
connect = b"CONNECT api.lane.test:%s HTTP/1.1\r\n\r\n" % os.environ["HTTPS"].encode()
for piece in [connect + hello] if manner == "early" else [connect, hello[:1], hello[1:70], hello[70:]]:
    client.sendall(piece)
    time.sleep(0.01)
answer = client.makefile("rb")
assert b" 200 " in answer.readline() + answer.readline()
print({b"\x16": "answered", b"\x15": "refused"}[answer.read(1)], end="")
)py";

TEST_F(Egress, ATunnelRefusesAnotherTlsServerName) {
  allow_the_api();
  allow("other.lane.test:{HTTPS}");
  open();
  space.write("handshake.py", kHandshake);
  for (const auto* manner : {"in-pieces", "in-records", "early"}) {
    EXPECT_EQ(space.ok(concat("python3 handshake.py API.lane.test ", manner)), "answered") << manner;
    EXPECT_EQ(space.ok(concat("python3 handshake.py other.lane.test ", manner)), "refused") << manner;
  }
  EXPECT_EQ(space.ok("python3 handshake.py other.lane.test after-an-alert"), "refused");
  EXPECT_EQ(space.ok("python3 handshake.py '' early"), "answered");
  EXPECT_THAT(servers.seen(), AllOf(HasSubstr("hello API.lane.test"), Not(HasSubstr("other.lane.test"))));
  EXPECT_THAT(
      all_events(),
      HasSubstr("'allowed':false,'reason':'its TLS hello asks for another server, 'other.lane.test''"));
}

TEST_F(Egress, ATunnelRefusesAHelloPastItsLimitAndNamesIt) {
  allow_the_api();
  open();
  space.write("handshake.py", kHandshake);
  EXPECT_EQ(space.ok("python3 handshake.py api.lane.test too-long"), "refused");
  EXPECT_THAT(all_events(), HasSubstr("its TLS hello is longer than 128 KiB"));
}

TEST_F(Egress, ATunnelLetsTheServerSpeakFirstAndLast) {
  allow("host.lane.internal:{ECHO}");
  open();
  const RawClient client(broker::kProxyPort);
  client.send(servers.expand("CONNECT host.lane.internal:{ECHO} HTTP/1.1\r\n\r\n"));
  EXPECT_THAT(client.read_until("banner\n"), StartsWith("HTTP/1.1 200"));
  client.send("ping\n");
  client.end_sending();
  EXPECT_EQ(client.read_until(), "ping\nbye\n");
}

TEST_F(Egress, BulkArrivesIntactBothWays) {
  allow_the_api();
  open();
  const auto digest =
      space.ok("head -c 30000000 /dev/urandom | tee $SERVERS/www/bulk | sha256sum").substr(0, 64);
  for (const auto* url : {"http://api.lane.test:$HTTP", "-p http://api.lane.test:$HTTP",
                          "--cacert $CA https://api.lane.test:$HTTPS"}) {
    EXPECT_THAT(space.ok(concat("curl -s ", url, "/bulk | sha256sum")), StartsWith(digest)) << url;
    EXPECT_EQ(space.ok(concat("curl -s -T $SERVERS/www/bulk ", url, "/digest")), digest) << url;
    EXPECT_EQ(space.ok(concat("curl -s -T - <$SERVERS/www/bulk ", url, "/digest")), digest) << url;
  }
}

TEST_F(Egress, EachRequestOnAConnectionIsRuledOn) {
  allow_the_api();
  open();
  const auto answers =
      ask("GET http://api.lane.test:{HTTP}/hello HTTP/1.1\r\nProxy-Authorization: x\r\n\r\n"
          "HEAD http://api.lane.test:{HTTP}/hello HTTP/1.1\r\n\r\n"
          "GET http://api.lane.test:{HTTP}/unmeasured HTTP/1.1\r\n\r\n"
          "GET https://api.lane.test:{HTTPS}/hello HTTP/1.1\r\n\r\n"
          "GET http://other.lane.test:{HTTP}/denied HTTP/1.1\r\n\r\n");
  EXPECT_THAT(answers,
              ::testing::ContainsRegex("hello\nHTTP/1.1 200.*Content-Length: 6\r\n\r\nHTTP/1.1 200.*"
                                       "to the end\n\r\n0\r\n\r\nHTTP/1.1 200.*hello\nHTTP/1.1 403"));
  EXPECT_THAT(servers.seen(), AllOf(Not(HasSubstr("/denied")), Not(HasSubstr("Proxy-Authorization"))));
}

TEST_F(Egress, ABrokenAnswerNeverLooksWhole) {
  allow_the_api();
  open();
  EXPECT_THAT(space.sh("curl -s http://api.lane.test:$HTTP/cut"), Exits(18));
  EXPECT_THAT(space.ok("curl -si http://api.lane.test:$HTTP/twice"), StartsWith("HTTP/1.1 502"));
  EXPECT_EQ(space.ok("curl -s --http1.0 http://api.lane.test:$HTTP/unmeasured"), "to the end\n");
}

TEST_F(Egress, AConnectionFromAVmIsServedAlike) {
  allow_the_api();
  open();
  space.ok("head -c 3000000 /dev/zero | tr '\\0' x >$SERVERS/www/bulk");
  auto [ours, theirs] = must(make_socket_pair());
  must(handle->serve_connection(std::move(theirs), broker::kProxyPort));
  const RawClient client(std::move(ours));
  client.send(servers.expand("CONNECT api.lane.test:{HTTP} HTTP/1.1\r\n\r\nGET /bulk HTTP/1.0\r\n\r\n"));
  EXPECT_TRUE(client.read_until().ends_with("\r\n" + std::string(3000000, 'x')));
}

TEST_F(Egress, TheOperatorsProxyIsUsedWithItsPassword) {
  for (const auto* to :
       {"far.lane.test:{HTTPS}", "far.lane.test:80", "direct.lane.test", "host.lane.internal:{HTTP}"})
    allow(to);
  setting.rules.secrets = {
      {.name = "KEY", .from = "env:REAL_KEY", .upstream = "https://far.lane.test:{HTTPS}", .url_env = "URL"}};
  setting.environment["NO_PROXY"] = "example.test, direct.lane.test";
  for (const auto* proxy :
       {"http://me:p%40ss@127.0.0.1:{PROXY}", "https://me:p%40ss@localhost:{TLS_PROXY}"}) {
    setting.environment["HTTPS_PROXY"] = setting.environment["http_proxy"] = proxy;
    open();
    // No resolver here knows that name, so only the proxy can have reached it.
    EXPECT_EQ(space.ok("curl -s --cacert $CA https://far.lane.test:$HTTPS/hello"), "hello\n");
    EXPECT_EQ(space.ok("curl -s $URL/hello"), "hello\n");
    EXPECT_EQ(space.ok("curl -s http://far.lane.test/page"), "from the proxy\n");
    EXPECT_EQ(space.ok("curl -s http://host.lane.internal:$HTTP/hello"), "hello\n");
    EXPECT_EQ(status_of_connect("direct.lane.test:443"), "502");
    EXPECT_EQ(status_of_connect("denied.lane.test:443"), "403");
  }
  EXPECT_THAT(servers.seen(),
              AllOf(HasSubstr(servers.expand("CONNECT far.lane.test:{HTTPS} HTTP/1.1 Basic bWU6cEBzcw==")),
                    HasSubstr("GET http://far.lane.test/page HTTP/1.1 Basic bWU6cEBzcw=="),
                    Not(HasSubstr("direct.lane")), Not(HasSubstr("denied.lane"))));
  EXPECT_THAT(handle->withheld_variables(), Contains("HTTPS_PROXY"));
}

TEST_F(Egress, ACancelledRequestEndsTheServersConnection) {
  allow_the_api();
  open();
  for (const std::string path : {"/silent", "/silent?started"}) {
    {
      const RawClient client(broker::kProxyPort);
      client.send(servers.expand(concat("GET http://api.lane.test:{HTTP}", path, " HTTP/1.1\r\n\r\n")));
      wait_until([&] { return contains(servers.seen(), concat("GET ", path, ' ')); });
      if (contains(path, "?")) {
        EXPECT_THAT(client.read_until("\r\n\r\n"), StartsWith("HTTP/1.1 200"));
      }
    }
    wait_until([&] { return contains(servers.seen(), concat("left ", path, '\n')); });
  }
}

TEST_F(Egress, AClientThatHasOnlyFinishedSendingIsAnsweredOverAConnectionThatIsKeptAlive) {
  allow_the_api();
  open();
  const RawClient client(broker::kProxyPort);
  client.send(servers.expand("GET http://api.lane.test:{HTTP}/late HTTP/1.1\r\n\r\n"));
  client.end_sending();
  auto answer = client.read_until("H");
  // The kernel lists a keep-alive timer as 02, in the sixth column.
  wait_until([&] {
    return space.sh(R"(awk -v to=$(printf :%04X $HTTP) '$3 ~ to && $6 ~ /^02/' /proc/net/tcp | grep -q .)")
               .status == 0;
  });
  space.ok("touch $SERVERS/next");
  answer += client.read_until();
  EXPECT_THAT(answer, AllOf(StartsWith("HTTP/1.1 200"), EndsWith("late\n")));
}

}  // namespace
}  // namespace lanekeep::test
