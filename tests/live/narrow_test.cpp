// `requests`, with real clients and servers. tests/live/rules has the paths.
#include "tests/live/live_space.hpp"
#include "tests/support/manual.hpp"

namespace lanekeep::test {
namespace {

using Narrow = LiveForEachUser;
FOR_EACH_USER(Narrow);

TEST_P(Narrow, OnlyTheListedRequestsReachTheServerByAnyWay) {
  const Servers servers(space);
  space.environment["SSL_CERT_FILE"] = space.environment["CA"];
  space.write("../policy.json", servers.expand(R"({"network": [
      {"to": "host.lane.internal:{HTTPS}", "purpose": "wide"},
      {"to": "host.lane.internal:{HTTPS}", "purpose": "read", "requests": ["GET /open/**"]},
      {"to": "host.lane.internal:{HTTP}", "purpose": "read", "requests": ["GET /open/**"]},
      {"to": "host.lane.internal:{ECHO}", "purpose": "read", "requests": ["GET /**"]}]})"));
  space.ok("lane approve plan ../policy.json");
  space.detach("--policy ../policy.json");
  EXPECT_THAT(space.sh(servers.expand("lane allow one host.lane.internal:{HTTP} --purpose more")).err,
              HasSubstr("only for its policy's GET /open/**"));
  for (const auto* way :
       {"curl -s https://host.lane.internal:{HTTPS}",
        "curl -s --noproxy '*' https://host.lane.internal:{HTTPS}",
        "curl -s http://host.lane.internal:{HTTP}", "curl -sp http://host.lane.internal:{HTTP}",
        "curl -s --noproxy '*' http://host.lane.internal:{HTTP}"}) {
    const auto curl = servers.expand(way);
    EXPECT_EQ(space.inside(curl + "/open/hello").out, "hello\n") << curl;
    for (const auto* request : {"/open/bad/hello -d x", "/bad/hello", "/open/../bad/hello --path-as-is",
                                "/open/bad/hello -H 'X-HTTP-Method-Override: PUT'"})
      EXPECT_THAT(space.inside(curl + request).out, HasSubstr("is denied")) << curl << request;
  }
  EXPECT_THAT(servers.seen(), Not(HasSubstr("bad")));
  EXPECT_EQ(space.ok(servers.expand("curl -s -d x http://127.0.0.1:{HTTP}/open/bad/hello")), "hello\n");

  const auto raw = servers.expand("printf 'no request\\r\\n\\r\\n' | socat -t 5 - TCP:HOST:{ECHO}");
  const auto at = raw.find("HOST");
  EXPECT_THAT(space.ok(std::string(raw).replace(at, 4, "127.0.0.1")), HasSubstr("no request"));
  EXPECT_THAT(space.inside(std::string(raw).replace(at, 4, "host.lane.internal")).out,
              StartsWith("HTTP/1.1 400"));
  space.finish();
  EXPECT_THAT(space.last().at("denied").dump(), HasSubstr("GET /open/bad/hello has the field"));
  EXPECT_THAT(space.last().at("contract").at("requests").value("detail", ""),
              HasSubstr("TLS is opened with the lane's own authority for host.lane.internal"));
}

TEST_P(Narrow, ABadListIsRefusedWithItsPlace) {
  for (const std::string list : {"[]", R"(["/repos"])", R"(["get /repos"])", R"(["GET /a?b=c"])"}) {
    space.write("../policy.json",
                R"({"network": [{"to": "a.lane.test", "purpose": "x", "requests": )" + list + "}]}");
    EXPECT_THAT(space.sh("lane approve plan ../policy.json").err,
                AllOf(HasSubstr("policy.json:1:"), HasSubstr("requests")))
        << list;
  }
}

TEST_P(Narrow, AWiderListNeedsANewApproval) {
  space.write("../policy.json",
              R"({"network": [{"to": "a.lane.test", "purpose": "x", "requests": ["GET /**"]}]})");
  space.ok(
      "lane approve plan ../policy.json; lane run --allow-empty --policy ../policy.json -- true; sed -i "
      "s/GET/PUT/ ../policy.json");
  EXPECT_THAT(space.sh("lane run --allow-empty --policy ../policy.json -- true"), Exits(125));

  const std::string wide = R"({"network": [{"to": "*.lane.test", "purpose": "x"})";
  space.write("../both.json", wide + R"(, {"to": "a.lane.test", "purpose": "x", "requests": ["GET /**"]}]})");
  space.ok("lane approve plan ../both.json; lane run --allow-empty --policy ../both.json -- true");
  space.write("../both.json", wide + "]}");
  EXPECT_THAT(space.sh("lane run --allow-empty --policy ../both.json -- true").err,
              HasSubstr("only listed requests"));
}

TEST_P(Narrow, TheRecipeLetsGhReadOneRepositoryAndWriteNothing) {
  space.write("../github.py", must(read_file(source_path("tests/live/github.py"))));
  space.ok(
      "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext "
      "subjectAltName=DNS:api.github.com -out ../ca -keyout ../key");
  const auto server = must(spawn(space.shell("exec python3 ../github.py 3128 ../ca ../key ../seen")));
  space.ok("socat -u /dev/null TCP:127.0.0.1:3128,retry=200,interval=0.05");
  space.environment.merge(Environment{{"https_proxy", "http://127.0.0.1:3128"},
                                      {"SSL_CERT_FILE", space.root() + "/ca"},
                                      {"GH_TOKEN", "made-up-0123456789"}});
  space.write("../policy.jsonc", snippets_of("docs/how-to/network.md", "jsonc").at(2));
  space.ok("lane approve plan ../policy.jsonc");
  space.detach("--policy ../policy.jsonc");
  EXPECT_EQ(space.inside("gh api repos/example/project/issues --jq .path").out,
            "/repos/example/project/issues\n");
  EXPECT_THAT(
      space.inside("curl -sf -H \"Authorization: Bearer $GH_TOKEN\" $GITHUB_API_URL/repos/example/project"),
      Exits(0));
  for (const std::string refused :
       {"gh api repos/example/project/issues -f title=x", "gh api -X DELETE repos/example/project",
        "gh api repos/example/other", "gh api graphql -f query=x",
        "curl -sS --fail -d x $GITHUB_API_URL/repos/example/project"})
    EXPECT_THAT(space.inside(refused).err, HasSubstr("403")) << refused;
  EXPECT_THAT(space.inside("env").out, Not(HasSubstr("made-up-0123456789")));
  space.ok("gh api -X DELETE repos/example/project");
  EXPECT_EQ(space.read("../seen"),
            "GET api.github.com/repos/example/project/issues token made-up-0123456789\n"
            "GET api.github.com/repos/example/project Bearer made-up-0123456789\n"
            "DELETE api.github.com/repos/example/project token made-up-0123456789\n");
}

}  // namespace
}  // namespace lanekeep::test
