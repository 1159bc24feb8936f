// A lane that writes its own requests to a preset's model.
#include "tests/broker/rig/servers.hpp"
#include "tests/lane/agents/support/stand_in.hpp"
#include "tests/support/lane_space.hpp"

namespace lanekeep::test {
namespace {

constexpr const char* kSearch = R"({"model": "m", "tools": [{"type": "web_search_20250305", "name": "s"}]})";

class WebTools : public ::testing::Test {
 protected:
  WebTools() : model((seal_network(), space), "model") {
    space.environment["ANTHROPIC_API_KEY"] = kModelKey;
    space.environment["ANTHROPIC_BASE_URL"] = "http://127.0.0.1:" + space.environment["MODEL"];
    model.write("command", "true");
    space.write("build/search", kSearch);
    space.write("build/plain",
                R"({"model": "m", "messages": [{"content": "what is web_search_20250305?"}]})");
  }

  // Its stdout is the status that the request got.
  [[nodiscard]] Captured post(const std::string& start, const std::string& file,
                              const std::string& more = "") const {
    return space.sh(
        concat("lane ", start, " -- sh -c 'curl -s -o /dev/stderr -w %{http_code} --data-binary @build/",
               file, ' ', more, R"( -H "x-api-key: $ANTHROPIC_API_KEY" $ANTHROPIC_BASE_URL/v1/messages')"));
  }

  LaneSpace space;
  StandIn model;
};

TEST_F(WebTools, RequestIsRefusedAndRecordedUnlessTheFlagIsGiven) {
  const auto refused = post("run --name one --agent claude", "search");
  EXPECT_EQ(refused.out, "403");
  EXPECT_THAT(refused.err,
              ::testing::ContainsRegex("denied .*web_search_20250305.*to allow: --allow-web-tools"));
  EXPECT_EQ(model.take_seen(), "");
  EXPECT_EQ(space.last()["denied"][0]["flag"], "--allow-web-tools");
  EXPECT_THAT(space.ok("lane report one"), HasSubstr("web_search_20250305"));
  EXPECT_THAT(space.ok("lane show one --suggest"), HasSubstr(R"("web_tools": true)"));

  EXPECT_EQ(post("resume one --agent claude --allow-web-tools", "search").out, "200");
  EXPECT_THAT(model.take_seen(), HasSubstr(kSearch));
  EXPECT_THAT(space.sh("lane resume one -- true").err, HasSubstr("web tools"));
  EXPECT_EQ(post("resume one --agent claude", "search").out, "403");
  EXPECT_THAT(space.sh("lane run --allow-web-tools -- true").err, HasSubstr("add --agent"));
}

TEST_F(WebTools, OnlyABodyThatWasReadWholeIsPassedOn) {
  space.ok("gzip -k build/plain; { cat build/plain; head -c 65M /dev/zero | tr '\\0' ' '; } >build/huge");
  const std::string run = "run --agent claude";
  const std::string chunked = R"(-H "Transfer-Encoding: chunked")";
  EXPECT_EQ(post(run, "search", chunked).out, "403");
  EXPECT_EQ(post(run, "search", "-X GET").out, "403");
  EXPECT_EQ(post(run, "search", R"(--noproxy "" -x $HTTPS_PROXY -p)").out, "403");
  EXPECT_EQ(post(run, "plain.gz", R"(-H "Content-Encoding: gzip")").out, "403");
  EXPECT_EQ(post(run, "huge", chunked).out, "403");
  EXPECT_EQ(post(run, "plain", R"(-H "Connection: upgrade" -H "Upgrade: websocket")").out, "426");
  EXPECT_EQ(model.take_seen(), "");

  EXPECT_EQ(post(run, "plain", chunked + R"( -H "Expect: 100-continue")").out, "200");
  EXPECT_THAT(model.take_seen(), AllOf(HasSubstr(space.read("build/plain")), HasSubstr(kModelKey),
                                       HasSubstr("Content-Type: application/json")));
}

TEST_F(WebTools, PolicyNeedsApprovalForThemAndItsOwnKeyIsScreenedToo) {
  const auto policy =
      concat(R"({"agent": "claude", "secrets": {"name": "ANTHROPIC_API_KEY", "from": "env:ANTHROPIC_API_KEY",
      "url_env": "ANTHROPIC_BASE_URL", "upstream": ")",
             space.environment["ANTHROPIC_BASE_URL"], "\"}");
  space.write("../policy", policy + '}');
  space.ok("lane approve plan ../policy");
  EXPECT_EQ(post("run --policy ../policy", "search").out, "403");
  space.write("../policy", policy + R"(, "web_tools": true})");
  EXPECT_THAT(post("run --policy ../policy", "search"),
              AllOf(Exits(125), ::testing::Field(&Captured::err, HasSubstr("web tools"))));
  space.ok("lane approve scope-change ../policy");
  EXPECT_EQ(post("run --policy ../policy", "search").out, "200");
}

TEST_F(WebTools, OwnPresetThatSaysNothingOfThemHasThemSwitchedOffToo) {
  const auto config_from = [&](const std::string& lines, const std::string& flags) {
    space.write(
        "../mine.jsonc",
        concat(R"({"agent": "mine", "folder": ".codex", "every_run": {".codex/config.toml": )", lines, "}}"));
    space.ok("lane approve plan ../mine.jsonc");
    return space.ok(concat("lane run --allow-empty --agent ../mine.jsonc ", flags,
                           " -- sh -c 'cat ~/.codex/config.toml'"));
  };
  EXPECT_EQ(config_from(R"("[a]")", ""), "web_search = 'disabled'\n[a]\n");
  EXPECT_EQ(config_from(R"("[a]")", "--allow-web-tools"), "[a]\n");
  EXPECT_EQ(config_from(R"("web_search='cached'")", ""), "web_search='cached'\n");
}

}  // namespace
}  // namespace lanekeep::test
