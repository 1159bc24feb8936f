#include "broker/server/registry_read.hpp"
#include "lane/agents/packages/credentials.hpp"
#include "lane/agents/preset.hpp"
#include "tests/support/workspace.hpp"

namespace lanekeep::test {
namespace {

TEST(PresetFile, EachFaultNamesItsPlaceAndItsFix) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({"version": 2, "newer": 1})", "p:1:13: this lanekeep reads presets of version 1, not 2"},
      {R"({"agent": "a", "foldr": ".a"})", R"(did you mean "folder"?)"},
      {R"({"agent": "a"})", R"(needs "agent")"},
      {R"({"agent": "a", "agent": "b"})", "given twice"},
      {R"({"folder": "/etc"})", "relative path"},
      {R"({"bring": ["../.ssh"]})", "relative path"},
      {R"({"first_run": {"../x": ""}})", "relative path"},
      {R"({"env": {"A": []}})", "expected text"},
      {R"({"keys": {"name": "K", "upstream": "http://api.lane.test", "url_env": "U"}})", "must be https"},
      {"[]", "expected { }"},
  };
  for (const auto& [text, message] : cases)
    EXPECT_THAT(error_of(agents::parse_preset(text, "p")), HasSubstr(message));
}

TEST(PresetFile, ReadsAsPeopleSaveIt) {
  const auto preset =
      must(agents::parse_preset("\xEF\xBB\xBF// mine\r\n{\"Agent\": \"a\",\r\n\"FOLDER\": \".a\", \"bring\": "
                                "\"rules\", \"env\": null,}\r\n",
                                "p"));
  EXPECT_EQ(preset.folder, ".a");
  EXPECT_THAT(preset.bring, ElementsAre("rules"));
}

TEST(RegistryLogIn, LeavesTheUrlAndComesFromItBeforeNetrc) {
  const auto* netrc =
      "# mine\nmachine a.test login u password \"p q\"\nmachine b.test login x password y\ndefault login d "
      "password d";
  const std::vector<std::array<std::string, 3>> cases{
      {"https://u:p%40@A.test:443/simple/", "https://a.test/simple/", "Basic dTpwQA=="},
      {"https://a.test/x", "https://a.test/x", "Basic dTpwIHE="},
      {"https://token@c.test:8443", "https://c.test:8443", "Basic dG9rZW46"},
      {"https://c.test", "https://c.test", ""},
  };
  for (const auto& [given, url, authorization] : cases) {
    const auto registry = must(agents::registry_at(given, netrc));
    EXPECT_EQ(registry.url, url);
    EXPECT_EQ(registry.authorization, authorization) << given;
  }
  EXPECT_EQ(agents::beside_index({"https://simple/x/simple/"}, {"simple"}).url, "https://simple/x/");
  EXPECT_EQ(agents::beside_index({"https://simple/"}, {"simple"}).url, "https://simple/");
}

TEST(RegistryToken, GoesOnlyToAPlainReadBelowItsUrl) {
  const std::vector<broker::ServedRegistry> registries{
      {must(broker::parse_url("https://a.test/npm/")), "Bearer t"}};
  const auto gets_token = [&](const char* method, const char* text) {
    const auto url = must(broker::parse_url(text));
    return broker::registry_read_by({.method = method, .target = url.target}, url, registries) != nullptr;
  };
  EXPECT_TRUE(gets_token("GET", "https://a.test/npm/@scope%2fmethods?write=false"));
  EXPECT_TRUE(gets_token("HEAD", "https://a.test/npm/x"));
  for (const auto* method : {"PUT", "POST", "PATCH", "DELETE", "TRACE", "get"}) {
    EXPECT_FALSE(gets_token(method, "https://a.test/npm/x")) << method;
  }
  for (const auto* url :
       {"http://a.test:443/npm/x", "https://a.test:444/npm/x", "https://b.test/npm/x",
        "https://a.test/npm2/x", "https://a.test/npm/%2e%2e/x", "https://a.test/npm/x?_%6Dethod=PUT"}) {
    EXPECT_FALSE(gets_token("GET", url)) << url;
  }
}

}  // namespace
}  // namespace lanekeep::test
