#include <csignal>

#include "broker/announcement.hpp"
#include "broker/server/session.hpp"
#include "common/wire/words.hpp"
#include "tests/broker/rig/rig.hpp"

namespace lanekeep::test {
namespace {

class BadInput : public Rig {
 protected:
  BadInput() {
    allow("host.lane.internal:{HTTP}");
    allow("host.lane.internal:{ECHO}");
  }
  void expect_still_serving() {
    EXPECT_EQ(space.ok("curl -s http://host.lane.internal:$HTTP/hello"), "hello\n");
  }

  const std::string post = "POST http://host.lane.internal:{HTTP}/digest HTTP/1.1\r\n";
  const std::string connect_to_echo = "CONNECT host.lane.internal:{ECHO} HTTP/1.1\r\n\r\n";
};
using Load = BadInput;

TEST_F(BadInput, IsRefusedAndNeverPassedOn) {
  open();
  std::string many_fields;
  for (int i = 0; i < 300; ++i) many_fields += "a: b\r\n";
  const std::vector<std::pair<std::string, int>> cases{
      {"nonsense\r\n\r\n", 400},
      {"\x16\x03\x01 a TLS hello", 400},
      {"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", 400},
      {"GET /digest HTTP/1.1\r\nHost: host.lane.internal:{HTTP}\r\n\r\n", 400},
      {"GET ftp://host.lane.internal:{HTTP}/digest HTTP/1.1\r\n\r\n", 400},
      {"GET http://other.lane.test@host.lane.internal:{HTTP}/digest HTTP/1.1\r\n\r\n", 400},
      {"GET http://host.lane.internal:{HTTP}/digest HTTP/1.1\nHost: a\n\n", 400},
      {"CONNECT host.lane.internal HTTP/1.1\r\n\r\n", 400},
      {"CONNECT host.lane.internal:99999 HTTP/1.1\r\n\r\n", 400},
      {"CONNECT host.lane.internal:{HTTP} HTTP/1.1\r\nContent-Length: 1\r\n\r\nx", 400},
      {post + "Host: other.lane.test\r\n\r\n", 400},
      {post + "Host: host.lane.internal\r\nHost: host.lane.internal\r\n\r\n", 400},
      {post + "Content-Length: 1\r\nContent-Length: 2\r\n\r\nxx", 400},
      {post + "Content-Length: 1, 1\r\n\r\nx", 400},
      {post + "Content-Length: -1\r\n\r\n", 400},
      {post + "Content-Length: 99999999999999999999\r\n\r\n", 400},
      {post + "Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", 400},
      {post + "Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n", 400},
      {post + "Transfer-Encoding: xchunked\r\n\r\n0\r\n\r\n", 400},
      {post + "Transfer-Encoding : chunked\r\n\r\n0\r\n\r\n", 400},
      {post + "Transfer-Encoding: chunked\r\n\r\nzz\r\n\r\n", 400},
      {post + "A: b\rc\r\n\r\n", 400},
      {post + "A: b", 400},
      {post + "A: " + std::string(70000, 'x') + "\r\n\r\n", 431},
      {post + many_fields + "\r\n", 431},
      {"GET http://host.lane.internal/" + std::string(1 << 20, 'x'), 431},
  };
  for (const auto& [request, status] : cases) {
    EXPECT_THAT(ask(request), StartsWith(concat("HTTP/1.1 ", status))) << request.substr(0, 120);
  }
  EXPECT_THAT(servers.seen(), Not(HasSubstr("digest")));
  EXPECT_THAT(ask(post + "Content-Length: 1\r\n\r\nx"), StartsWith("HTTP/1.1 200"));
}

TEST_F(BadInput, AMalformedExecCallIsRefused) {
  open();
  EXPECT_THAT(ask({"\0\xff\xff\xff", 4}), HasSubstr("longer than"));
  EXPECT_THAT(ask({"\0\0\0\5\0\0\0\7x", 9}), HasSubstr("malformed"));
  EXPECT_THAT(ask(wire::encode_words({"run/2", "true"})), HasSubstr("different releases"));
  EXPECT_THAT(ask(wire::encode_words({"run/1"})), HasSubstr("matches no binding"));
}

TEST_F(BadInput, AStallIsCutOff) {
  setting.patience.request = setting.patience.body = std::chrono::seconds(1);
  open();
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", ""},
      {post + "A: b", "408 Request Timeout"},
      {post + "Content-Length: 10\r\n\r\nhalf", "the request's body stalled"},
      {connect_to_echo + "\x16\x03\x01", "\x15\x03\x03"},
      {std::string(2, '\0'), "the call stalled"},
  };
  std::vector<RawClient> clients;
  for (const auto& [request, answer] : cases) {
    clients.emplace_back(broker::kProxyPort).send(servers.expand(request));
  }
  for (std::size_t i = 0; i < cases.size(); ++i)
    EXPECT_THAT(clients[i].read_until(), HasSubstr(cases[i].second));
}

TEST_F(Load, FiveHundredTunnelsAreOpenAtOnce) {
  open();
  std::vector<RawClient> clients;
  for (int i = 0; i < 500; ++i)
    clients.emplace_back(broker::kProxyPort).send(servers.expand(connect_to_echo));
  for (const auto& client : clients) ASSERT_THAT(client.read_until("banner\n"), StartsWith("HTTP/1.1 200"));
  expect_still_serving();
  for (std::size_t i = 0; i < clients.size(); ++i) clients[i].send(concat(i, '\n'));
  for (std::size_t i = 0; i < clients.size(); ++i) ASSERT_EQ(clients[i].read_until("\n"), concat(i, '\n'));

  clients.clear();
  // Only the main loop and the event writer are left.
  space.ok(concat("until [ $(ps -o nlwp= -p ", broker_pid(), ") -le 2 ]; do sleep 0.05; done"));
}

TEST_F(Load, ConnectionsPastTheLimitGet503UntilOthersClose) {
  open();
  std::vector<RawClient> clients;
  while (clients.size() < broker::kMostConnections) clients.emplace_back(broker::kProxyPort);
  EXPECT_THAT(RawClient(broker::kProxyPort).read_until(), StartsWith("HTTP/1.1 503"));
  clients.clear();
  EXPECT_EQ(space.ok("until curl -sf http://host.lane.internal:$HTTP/hello; do sleep 0.05; done"), "hello\n");
}

TEST_F(Load, AFloodIsBoundedAndCountedAndHidesNothingNew) {
  open();
  // No event is read meanwhile, as when `lane` is stopped. Long names make a flood of few requests.
  const auto label = std::string(60, 'x') + '.';
  constexpr int kFlood = 4000;
  for (int i = 0; i < kFlood; ++i)
    (void)ask(concat("CONNECT ", label, label, label, label, "test:1 HTTP/1.1\r\n\r\n"));
  (void)ask("CONNECT afterwards.test:443 HTTP/1.1\r\n\r\n");

  int recorded = 0;
  int dropped = 0;
  const auto events = split(all_events(), '\n');
  for (const auto& event : events) {
    recorded += contains(event, label) ? 1 : 0;
    if (contains(event, "'dropped'")) dropped += std::stoi(event.substr(event.rfind(':') + 1));
  }
  EXPECT_GT(dropped, 0);
  EXPECT_EQ(recorded + dropped, kFlood);
  EXPECT_THAT(events, Contains(HasSubstr("afterwards.test")));
}

TEST_F(Load, ADeadBrokerLeavesNoWayOut) {
  open();
  const RawClient tunnel(broker::kProxyPort);
  tunnel.send(servers.expand(connect_to_echo));
  tunnel.read_until("banner\n");
  ::kill(broker_pid(), SIGKILL);
  await_event(R"({"type":"broker_stopped","reason":"it exited with status 137"})");
  EXPECT_EQ(tunnel.read_until(), "");
  EXPECT_THAT(space.sh("curl -s http://host.lane.internal:$HTTP/hello"), Exits(7));
  EXPECT_THAT(error_of(handle->serve_connection(must(make_socket_pair()).first, broker::kProxyPort)),
              HasSubstr("the broker has stopped"));
}

TEST_F(Load, ExceptionsEndWithTheLane) {
  open();
  const RawClient tunnel(broker::kProxyPort);
  tunnel.send(servers.expand(connect_to_echo));
  tunnel.read_until("banner\n");
  const auto process = concat("/proc/", broker_pid());
  EXPECT_THAT(all_events(), AllOf(HasSubstr("'allowed':true"), Not(HasSubstr("broker_stopped"))));
  EXPECT_EQ(tunnel.read_until(), "");
  EXPECT_FALSE(path_exists(process));
}

}  // namespace
}  // namespace lanekeep::test
