#include "broker/announcement.hpp"
#include "tests/broker/rig/rig.hpp"

namespace lanekeep::test {
namespace {

class BrokeredKey : public Rig {
 protected:
  BrokeredKey() {
    setting.rules.secrets = {
        {.name = "KEY", .from = "env:REAL_KEY", .upstream = "https://localhost:{HTTPS}", .url_env = "URL"}};
  }
  broker::Secret& secret() { return setting.rules.secrets[0]; }
  // NOLINTNEXTLINE(modernize-use-nodiscard)
  std::string call(const std::string& arguments) const {
    return space.ok("curl -s -H \"x-api-key: $KEY\" " + arguments);
  }
  std::string error_of_open() {
    secret().upstream = servers.expand(secret().upstream);
    return error_of(broker::Broker::open(setting));
  }
};

TEST_F(BrokeredKey, ArrivesWhereverTheClientPutsThePlaceholder) {
  open();
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"(-H "x-api-key: $KEY" $URL/hello)", concat("x-api-key: ", kKey, '\n')},
      {R"(-H "x-goog-api-key: $KEY" $URL/hello)", concat("x-goog-api-key: ", kKey, '\n')},
      {R"(-H "authorization: Bearer $KEY" $URL/hello)", concat("authorization: Bearer ", kKey, '\n')},
      {R"("$URL/hello?alt=sse&key=$KEY&x=1")", "/hello?alt=sse&key=made-up%2Fkey%2B7f3a9c0e51d2b8%2246&x=1 "},
      {R"(-u "me:$KEY" $URL/hello)", "Basic bWU6bWFkZS11cC9rZXkrN2YzYTljMGU1MWQyYjgiNDY=\n"},
      // Clients that ignore NO_PROXY.
      {R"(--noproxy '' -H "a: $KEY" $URL/hello)", concat("\na: ", kKey, '\n')},
      {R"(--noproxy '' -p -H "b: $KEY" $URL/hello)", concat("\nb: ", kKey, '\n')},
  };
  for (const auto& [arguments, seen] : cases) {
    EXPECT_EQ(space.ok("curl -s " + arguments), "hello\n") << arguments;
    EXPECT_THAT(servers.seen(), HasSubstr(seen));
  }
  EXPECT_THAT(space.ok("env"), Not(HasSubstr(kKeyCore)));
  EXPECT_THAT(all_events(),
              AllOf(HasSubstr(servers.expand("{'type':'key_use','secret':'KEY','to':'localhost:{HTTPS}'}")),
                    Not(HasSubstr(kKeyCore))));
}

TEST_F(BrokeredKey, GoesNowhereElse) {
  allow("host.lane.internal:{HTTP}");
  open();
  EXPECT_EQ(call("http://host.lane.internal:$HTTP/hello"), "hello\n");
  space.ok("curl -s -d \"$KEY\" -H \"x-note: see $KEY please\" \"$URL/$KEY/digest?q=x$KEY\"");
  EXPECT_THAT(call("--request-target http://host.lane.internal:$HTTP/hello $URL"), HasSubstr("not a proxy"));
  EXPECT_THAT(call("-i -X TRACE $URL/hello"), StartsWith("HTTP/1.1 405"));
  // A key does not make its upstream a destination for the lane.
  EXPECT_THAT(ask("CONNECT localhost:{HTTPS} HTTP/1.1\r\n\r\n"), StartsWith("HTTP/1.1 403"));
  EXPECT_THAT(servers.seen(),
              AllOf(HasSubstr("x-api-key: lanekeep-placeholder-KEY"), Not(HasSubstr(kKeyCore))));

  EXPECT_EQ(call("-H 'Host: other.lane.test' $URL/hello"), "hello\n");
  EXPECT_THAT(servers.seen(), AllOf(HasSubstr(kKey), Not(HasSubstr("other.lane.test"))));
}

TEST_F(BrokeredKey, FollowsNoRedirect) {
  allow("host.lane.internal:{HTTP}");
  open();
  EXPECT_THAT(call("-i \"$URL/redirect?http://host.lane.internal:$HTTP/elsewhere/hello\""),
              StartsWith("HTTP/1.1 302"));
  EXPECT_THAT(servers.seen(), Not(HasSubstr("GET /elsewhere")));
  EXPECT_EQ(call("-L \"$URL/redirect?http://host.lane.internal:$HTTP/elsewhere/hello\""), "hello\n");
  const auto seen = servers.seen();
  EXPECT_THAT(seen.substr(seen.find("GET /elsewhere")),
              AllOf(HasSubstr("placeholder"), Not(HasSubstr(kKeyCore))));
}

TEST_F(BrokeredKey, StaysUnderTheUpstreamsPath) {
  secret().upstream = "http://127.0.0.1:{HTTP}/v1/";
  open();
  EXPECT_EQ(space.environment["URL"], "http://127.0.0.1:61781/v1");
  EXPECT_THAT(call("-i --path-as-is $URL/../admin/hello"), StartsWith("HTTP/1.1 403"));
  EXPECT_THAT(servers.seen(), Not(HasSubstr("admin")));
  EXPECT_EQ(call("$URL/hello"), "hello\n");
  EXPECT_THAT(servers.seen(), AllOf(HasSubstr("GET /v1/hello"), HasSubstr(kKey)));
}

TEST_F(BrokeredKey, IsSentOnlyOverVerifiedTls) {
  secret().network = {"127.0.0.1:{HTTPS}"};
  secret().upstream = "https://unlisted.test:{HTTPS}";
  open();
  EXPECT_THAT(call("-i $URL/hello"), AllOf(StartsWith("HTTP/1.1 502"), HasSubstr("hostname mismatch")));

  secret().upstream = "https://api.lane.test:{HTTPS}";
  setting.environment.erase("SSL_CERT_FILE");
  open();
  EXPECT_THAT(call("$URL/hello"), AllOf(HasSubstr("certificate is not trusted"), HasSubstr("SSL_CERT_FILE")));
  EXPECT_THAT(servers.seen(), Not(HasSubstr(kKeyCore)));

  setting.environment["NODE_EXTRA_CA_CERTS"] = "{CA}";
  open();
  EXPECT_EQ(call("$URL/hello"), "hello\n");

  secret().network.clear();
  open();
  EXPECT_THAT(call("$URL/hello"),
              AllOf(HasSubstr("a loopback address"), HasSubstr("\"network\" of the secret KEY")));
}

TEST_F(BrokeredKey, MeetsNoLibraryOrCaFromTheWorkTree) {
  space.ok("cp $CA ca.pem; echo planted >libssl.so.3");
  setting.environment["SSL_CERT_FILE"] = space.repo() + "/ca.pem";
  setting.environment["LD_LIBRARY_PATH"] = space.repo() + ":.";
  EXPECT_THAT(space.sh("LD_LIBRARY_PATH=$PWD " + setting.program), Exits(127));  // The control.
  open();
  EXPECT_THAT(call("$URL/hello"), HasSubstr("certificate is not trusted"));
}

TEST_F(BrokeredKey, IsMaskedWhenEchoed) {
  open();
  const auto control =
      space.ok(concat("curl -si --cacert $CA -H 'x-api-key: ", kKey, "' https://localhost:$HTTPS/echo"));
  const std::string in_base64 = "ZjNhOWMwZTUxZDJi";
  ASSERT_THAT(control, AllOf(HasSubstr(kKey), HasSubstr(in_base64)));
  const std::string stars(std::strlen(kKey), '*');
  EXPECT_THAT(call("-i $URL/echo"),
              AllOf(StartsWith("HTTP/1.1 401 Bad " + stars), HasSubstr("X-Echo: " + stars),
                    Not(HasSubstr(kKeyCore)), Not(HasSubstr(in_base64))));
  EXPECT_EQ(call("$URL/drip"), '<' + stars + '>');
  EXPECT_THAT(call("--compressed -r 0-3 $URL/packed"), HasSubstr("cannot be checked for the key"));
  EXPECT_THAT(servers.seen(),
              AllOf(HasSubstr("Accept-Encoding: identity"), Not(HasSubstr("gzip")), Not(HasSubstr("Range"))));
}

TEST_F(BrokeredKey, EventsArriveAsTheyAreSent) {
  open();
  const RawClient client(broker::port_of_secret(0));
  client.send("GET /events HTTP/1.1\r\nx-api-key: lanekeep-placeholder-KEY\r\n\r\n");
  // The server sends the second only once the test has had the first.
  EXPECT_THAT(client.read_until("data: first\n\n"), HasSubstr("text/event-stream"));
  space.ok("touch $SERVERS/next");
  EXPECT_THAT(client.read_until("0\r\n\r\n"), HasSubstr("data: second\n\n"));
}

TEST_F(BrokeredKey, TheAnswerStreamsWhileTheRequestDoes) {
  open();
  const RawClient client(broker::port_of_secret(0));
  client.send("POST /duplex HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n3\r\none\r\n");
  EXPECT_THAT(client.read_until("ONE"), HasSubstr("ONE"));
  client.send("3\r\ntwo\r\n0\r\n\r\n");
  EXPECT_THAT(client.read_until("\r\n0\r\n\r\n"), HasSubstr("TWO"));
}

TEST_F(BrokeredKey, RequestsShareOneTlsConnection) {
  open();
  EXPECT_EQ(call("$URL/hello $URL/hello $URL/hello"), "hello\nhello\nhello\n");
  EXPECT_EQ(space.ok("grep -c '^hello ' $SERVERS/seen"), "1\n");
}

// Codex takes a 426 as the sign to fall back to POST at once.
TEST_F(BrokeredKey, AWebSocketIsTurnedAwayWith426) {
  open();
  EXPECT_THAT(call("-i -H 'Connection: Upgrade' -H 'Upgrade: websocket' $URL/hello"),
              StartsWith("HTTP/1.1 426"));
  EXPECT_EQ(call("--http2 $URL/hello"), "hello\n");
}

TEST_F(BrokeredKey, ComesFromAFileAsPeopleSaveIt) {
  secret().from = "file:~/key";
  for (const auto& content : {concat(kKey), concat(kKey, '\n'), concat("\xEF\xBB\xBF", kKey, " \r\n\r\n")}) {
    space.write(space.home() + "/key", content);
    open();
    EXPECT_THAT(handle->known_keys(), ElementsAre(kKey));
  }
  EXPECT_THAT(handle->withheld_files(), ElementsAre(space.home() + "/key"));
  EXPECT_THAT(handle->withheld_variables(), Contains("REAL_KEY"));  // It holds the same key.
}

TEST_F(BrokeredKey, AnUnusableSourceStopsTheLaneBeforeItStarts) {
  space.write("key", kKey);
  space.write(space.home() + "/lines", concat(kKey, "\nmore\n"));
  space.write(space.home() + "/empty", "\n");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"env:UNSET", "cannot read KEY from env:UNSET: that variable is not set"},
      {"file:~/absent", "No such file"},
      {"file:~/empty", "it is empty"},
      {"file:~/lines", "must be one line"},
      {"file:" + space.repo() + "/key", "the lane could read that file"},
      {"op://dev/model/key", "1Password's CLI is needed"},
  };
  setting.environment["PATH"] = space.home();
  for (const auto& [from, error] : cases) {
    secret().from = from;
    EXPECT_THAT(error_of_open(), AllOf(HasSubstr(error), Not(HasSubstr(kKeyCore))));
  }
}

// The real CLI needs an account. This stand-in checks the call that `op read` documents.
TEST_F(BrokeredKey, ComesFrom1PasswordsCliOutsideTheWorkTree) {
  space.write("bin/op", "#!/bin/sh\nprintf planted-in-the-work-tree");
  space.write(space.home() + "/bin/op", R"(#!/bin/sh
    [ "$*" = 'read --no-newline op://dev/model/api key' ] || { echo "no such item" >&2; exit 1; }
    printf %s "$REAL_KEY")");
  space.ok("chmod +x bin/op ~/bin/op");
  setting.environment["PATH"] = concat(space.repo(), "/bin:", space.home(), "/bin");
  secret().from = "op://dev/model/api key";
  open();
  EXPECT_THAT(handle->known_keys(), ElementsAre(kKey));
  secret().from = "op://dev/other/key";
  EXPECT_THAT(error_of_open(), HasSubstr("op exited with status 1: no such item"));
}

}  // namespace
}  // namespace lanekeep::test
