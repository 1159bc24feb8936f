#include "tests/broker/rig/servers.hpp"
#include "tests/vmctl/support/vm_space.hpp"

namespace lanekeep::test {
namespace {

using BrokerInAVm = NeedsVm;

// One lane does everything, since a boot is costly. The image has bash, git and little else.
TEST_F(BrokerInAVm, WorksAsItDoesInPlace) {
  VmSpace space;
  const Servers servers(space);
  space.ok(
      "git clone -q --bare . $SERVERS/www/sample.git; git -C $SERVERS/www/sample.git update-server-info");
  const auto digest = space.ok("head -c 3000000 /dev/urandom | tee $SERVERS/www/bulk | sha256sum");
  space.environment["SECRET"] = kKey;
  space.environment["SSL_CERT_FILE"] = space.environment["GIT_SSL_CAINFO"] = space.environment["CA"];
  space.write("../policy.json", servers.expand(R"({
    "network": [{"to": "host.lane.internal:{HTTPS}", "purpose": "a test"}],
    "secrets": [{"name": "KEY", "from": "env:SECRET", "upstream": "https://localhost:{HTTPS}", "url_env": "URL"},
                {"name": "TOKEN", "from": "env:SECRET", "commands": ["printenv TOKEN"]}]})"));
  space.write("../script", servers.expand(R"sh(
    get() { exec 3<>"/dev/tcp/127.0.0.1/${URL##*:}"; printf 'GET %s HTTP/1.0\r\nx-api-key: %s\r\n\r\n' "$1" "$KEY" >&3; cat <&3; }
    git clone -q https://host.lane.internal:{HTTPS}/sample.git "$TMPDIR/sample" && cat "$TMPDIR/sample/README.md"
    git clone -q https://host.lane.internal:{HTTP}/denied.git "$TMPDIR/denied" 2>&1 | grep -ow 403
    (: <>/dev/tcp/127.0.0.1/{HTTP}) 2>/dev/null || echo "no route"
    get /bulk | tail -c 3000000 | sha256sum
    lane-exec printenv TOKEN
    get /echo; env)sh"));

  const auto result = space.sh(R"sh(
      lane approve plan ../policy.json >&2
      lane run --vm --name far --allow-empty --policy ../policy.json -- bash -c "$(cat ../script)" &
      until lane approve runtime far:1 >/dev/null 2>&1; do kill -0 $! || break; sleep 0.5; done; wait $!)sh");
  EXPECT_THAT(result, Exits(0));
  EXPECT_THAT(result.out,
              StartsWith(concat("sample\n403\nno route\n", digest, "[REDACTED]\nHTTP/1.1 401 Bad ***")))
      << result.err;
  EXPECT_THAT(result.out + result.err, Not(HasSubstr(kKeyCore)));
  EXPECT_THAT(result.err, HasSubstr(servers.expand("--allow-net host.lane.internal:{HTTP}")));
  EXPECT_THAT(servers.seen(), AllOf(HasSubstr(concat("x-api-key: ", kKey)), Not(HasSubstr("denied"))));
  EXPECT_THAT(space.sh(concat("grep -rlF ", kKeyCore, ' ', space.state())), Exits(1));
}

}  // namespace
}  // namespace lanekeep::test
