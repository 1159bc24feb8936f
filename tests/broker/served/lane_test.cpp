// The broker as an operator meets it: through `lane run`, with real clients in the lane.
#include "common/sys/path.hpp"
#include "tests/broker/rig/servers.hpp"

namespace lanekeep::test {
namespace {

class InALane : public ::testing::TestWithParam<User> {
 protected:
  InALane() : servers((seal_network(), space)) {
    space.init_repo();
    for (const auto* name : {"SSL_CERT_FILE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS"}) {
      space.environment[name] = space.environment["CA"];
    }
    space.environment["SITE"] = servers.expand("https://host.lane.internal:{HTTPS}");
  }

  [[nodiscard]] Captured run(const std::string& flags, const std::string& script) const {
    space.write("../script", script);
    return space.sh(concat("lane run --allow-empty ", flags, " -- sh -ec \"$(cat ../script)\""));
  }

  // The script gets `expected` with an exception; without one it fails, and the summary says what to allow.
  void expect_only_with_an_exception(const std::string& script, const std::string& expected) const {
    const auto denied = run("--allow-net other.lane.test --purpose test", script);
    EXPECT_THAT(denied, Not(Exits(0)));
    EXPECT_THAT(denied.err, HasSubstr(servers.expand("--allow-net host.lane.internal:{HTTPS}")));
    EXPECT_THAT(servers.seen(), Not(HasSubstr("GET")));
    const auto allowed = run("--allow-net host.lane.internal:$HTTPS --purpose test", script);
    EXPECT_THAT(allowed, Exits(0));
    EXPECT_EQ(allowed.out, expected);
  }

  void approve_policy(const std::string& secret) {
    space.write("../policy.json", servers.expand(concat("{\"secrets\": [", secret, "]}")));
    space.ok("lane approve plan ../policy.json");
  }

  // Everything that lanekeep has stored, and the work tree.
  [[nodiscard]] Captured search_records(const std::string& text) const {
    return space.sh(concat("grep -rlF ", text, " . ~/.local/state/lanekeep"));
  }

  Workspace space{GetParam()};
  Servers servers;
};
FOR_EACH_USER(InALane);

TEST_P(InALane, ThereIsNoWayRoundTheProxy) {
  const std::string script = R"(
      curl -s --noproxy '*' http://127.0.0.1:$HTTP/hello || echo "no route"
      curl -s --noproxy '*' http://api.lane.test:$HTTP/hello || echo "no route"
      curl -s -o /dev/null -w '%{http_code}\n' http://api.lane.test:$HTTP/hello)";
  EXPECT_EQ(space.ok(script), "hello\nhello\n200\n");
  EXPECT_EQ(run("", script).out, "no route\nno route\n403\n");
}

TEST_P(InALane, CurlUsesTheProxy) { expect_only_with_an_exception("curl -sS $SITE/hello", "hello\n"); }

TEST_P(InALane, PythonUsesTheProxy) {
  expect_only_with_an_exception(
      R"sh(python3 -c "import urllib.request as u; print(u.urlopen('$SITE/hello').read().decode(), end='')")sh",
      "hello\n");
}

TEST_P(InALane, GitUsesTheProxy) {
  space.ok(
      "git clone -q --bare . $SERVERS/www/sample.git; git -C $SERVERS/www/sample.git update-server-info");
  expect_only_with_an_exception("git clone -q $SITE/sample.git $TMPDIR/sample; cat $TMPDIR/sample/README.md",
                                "sample\n");
}

TEST_P(InALane, NpmUsesTheProxy) {
  if (space.sh("command -v npm").status != 0) GTEST_SKIP() << "npm is not installed";
  space.write("../servers/www/tiny",
              servers.expand(R"({"name": "tiny", "dist-tags": {"latest": "1.0.0"}, "versions":
      {"1.0.0": {"name": "tiny", "version": "1.0.0", "dist": {"tarball": "{SITE}/tiny.tgz"}}}})"));
  space.write("../package/package.json", R"({"name": "tiny", "version": "1.0.0"})");
  space.write("../package/index.js", "console.log('tiny')");
  space.ok("tar -C .. -czf $SERVERS/www/tiny.tgz package");
  expect_only_with_an_exception(R"(cd $TMPDIR; export npm_config_globalconfig=$TMPDIR/none
      npm install --registry $SITE --fetch-retries 0 --no-audit --no-update-notifier tiny >&2
      node node_modules/tiny)",
                                "tiny\n");
}

// LANEKEEP_TEST_NEW_NODE names a newer Node than the system's.
TEST_P(InALane, NodesOwnFetchWorksWithOrWithoutTheProxy) {
  const auto newer = variable("LANEKEEP_TEST_NEW_NODE");
  if (!newer.empty()) space.environment["PATH"].insert(0, parent_of(newer) + ':');
  if (space.sh("command -v node").status != 0) GTEST_SKIP() << "Node is not installed";
  const std::string script = R"sh(node -e "fetch('$SITE/hello').then(r => r.text()).then(text => {
      process.stdout.write(text); require('https').get('$SITE/hello', r => r.pipe(process.stdout)) })")sh";
  if (space.sh("node --help | grep -e --use-env-proxy").status == 0) {
    return expect_only_with_an_exception(script, "hello\nhello\n");
  }
  EXPECT_THAT(run("", script).err, HasSubstr("getaddrinfo"));
  EXPECT_THAT(servers.seen(), Not(HasSubstr("GET")));
  EXPECT_EQ(run("--allow-net host.lane.internal:$HTTPS --purpose test", script).out, "hello\nhello\n");
}

// Prints all that the lane can learn of its own and its neighbours' variables, arguments and private files.
constexpr const char* kLookAround = R"(
    env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline 2>&1 || true
    find "$HOME" "$TMPDIR" /dev/shm /lane -type f -size -100k -exec cat {} + 2>&1 || true
)";

TEST_P(InALane, ABrokeredKeyReachesTheServerAndNothingElse) {
  space.environment["MODEL"] = space.environment["ALIAS"] = kKey;
  approve_policy(
      R"({"name": "KEY", "from": "env:MODEL", "upstream": "https://localhost:{HTTPS}", "url_env": "URL"})");
  ASSERT_THAT(space.ok("env"), HasSubstr(kKeyCore));
  const auto result =
      run("--policy ../policy.json", concat(R"(curl -si -H "x-api-key: $KEY" $URL/echo)", kLookAround));
  EXPECT_THAT(result, Exits(0));
  EXPECT_THAT(result.out,
              AllOf(StartsWith("HTTP/1.1 401 Bad ***"), HasSubstr("KEY=lanekeep-placeholder-KEY")));
  EXPECT_FALSE(contains(result.out + result.err, kKeyCore));
  EXPECT_THAT(servers.seen(), HasSubstr(concat("x-api-key: ", kKey)));
  EXPECT_THAT(search_records("key_use").out, HasSubstr("audit.jsonl"));
  EXPECT_THAT(search_records(kKeyCore), Exits(1));
}

TEST_P(InALane, AKeysFileIsUnseenEvenInAReadableFolder) {
  space.write("../tools/bin/key", kKey);
  space.write("../tools/bin/other", "readable\n");
  space.environment["PATH"] += concat(':', space.root(), "/tools/bin");
  approve_policy(
      concat(R"({"name": "KEY", "from": "file:)", space.root(), R"(/tools/bin/key", "commands": ["true"]})"));
  const auto script = concat("cat ", space.root(), "/tools/bin/*");
  EXPECT_THAT(run("", script).out, HasSubstr(kKeyCore));
  EXPECT_EQ(run("--policy ../policy.json", script).out, "readable\n");
}

TEST_P(InALane, AnApprovedCommandRunsOutOfTheLanesSight) {
  space.environment["SECRET"] = kKey;
  space.environment["PATH"] += concat(':', space.root(), "/tools/bin");
  // It holds the key until the lane has looked around.
  space.write("../tools/bin/tool",
              servers.expand("#!/bin/sh\necho $TOKEN; curl -sSN -H \"x-api-key: $TOKEN\" {SITE}/events"));
  approve_policy(R"({"name": "TOKEN", "from": "env:SECRET", "commands": ["tool *"],
                     "network": ["host.lane.internal:{HTTPS}"]})");
  space.write("../script",
              concat("lane-exec tool 1 >out & until grep -qs first out; do kill -0 $!; sleep 0.05; done",
                     kLookAround, "touch looked; wait $!; lane-exec tool 2 || echo refused $? >>out"));
  const auto result = space.sh(R"sh(
      chmod +x ../tools/bin/tool
      lane run --name keyed --policy ../policy.json -- sh -ec "$(cat ../script)" &
      await() { until "$@" >/dev/null 2>&1; do kill -0 $! || exit; sleep 0.05; done; }
      await lane approve runtime keyed:1
      await test -e looked; touch $SERVERS/next
      await lane approve runtime keyed:2 --deny; wait $!)sh");
  EXPECT_THAT(result, Exits(0));
  EXPECT_EQ(space.read("out"), "[REDACTED]\ndata: first\n\ndata: second\n\nrefused 126\n");
  EXPECT_FALSE(contains(result.out + result.err, kKeyCore));
  EXPECT_THAT(servers.seen(), HasSubstr(kKey));
  EXPECT_THAT(search_records(kKeyCore), Exits(1));
}

TEST_P(InALane, ADeadBrokerLeavesTheLaneClosed) {
  space.write("../script", R"(curl -sS $SITE/hello; touch fetched; until [ -e killed ]; do sleep 0.05; done
                              curl -s $SITE/after || curl -s --noproxy '*' $SITE/after || echo closed)");
  const auto result = space.sh(R"sh(
      lane run --allow-net host.lane.internal:$HTTPS --purpose test -- sh -ec "$(cat ../script)" &
      until [ -e fetched ]; do kill -0 $! || exit; sleep 0.05; done
      kill -9 "$(pgrep -x lane-broker -P $!)"; touch killed; wait $!)sh");
  EXPECT_EQ(result.out, "hello\nclosed\n") << result.err;
  EXPECT_THAT(servers.seen(), Not(HasSubstr("/after")));
  EXPECT_THAT(search_records("broker_stopped").out, HasSubstr("audit.jsonl"));
}

}  // namespace
}  // namespace lanekeep::test
