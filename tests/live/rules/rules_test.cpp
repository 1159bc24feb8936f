// The decisions of a live lane that are pure functions.
#include "broker/egress.hpp"
#include "broker/narrowing.hpp"
#include "guest/dns.hpp"
#include "lane/relay/detach_keys.hpp"
#include "lane/relay/screen_modes.hpp"
#include "tests/support/workspace.hpp"

namespace lanekeep::test {
namespace {

using namespace std::literals;

bool passes(std::string_view method, std::string_view target, Strings fields = {}, bool body = false) {
  return broker::objection_to_request({method, target, std::move(fields), body},
                                      {"GET /repos/me/**", "POST,PUT /users/*/notes", "* /any/*.json"})
      .empty();
}

TEST(Requests, APathPassesOnlyIfEveryReadingOfItDoes) {
  for (const auto* target : {"/repos/me", "/repos/me/", "/repos/me/a/b?c=../d", "/repos/%6de/a",
                             "/repos/me/a%2Fb", "/repos/me/.github", "/repos/me/a%20b;v=1"})
    EXPECT_TRUE(passes("GET", target)) << target;
  for (const auto* target : {"/repos/mean",
                             "/repos",
                             "/REPOS/me",
                             "/repos/me/../you",
                             "/repos/me/%2e%2E/you",
                             "/repos/me/..%2fyou",
                             "/repos/me/%252e%252e/you",
                             "/repos/me/..;/you",
                             "/repos/me/..\\you",
                             "/repos/me/..%5cyou",
                             "/repos/me/..%20/you",
                             "/repos%2fme/a",
                             "/repos/me;x/a",
                             "//repos/me",
                             "/repos/me/a%00",
                             "/repos/me/%25252525252e",
                             "/repos/me/a#b",
                             "http://other/repos/me",
                             "*",
                             "/repos/me/./a"})
    EXPECT_FALSE(passes("GET", target)) << target;
  EXPECT_TRUE(passes("PUT", "/users/ann/notes", {}, true));
  for (const auto* target :
       {"/users/a/b/notes", "/users/a%2Fb/notes", "/users//notes", "/users/ann%3F/notes", "/users/;/notes"})
    EXPECT_FALSE(passes("PUT", target)) << target;
  EXPECT_TRUE(passes("DELETE", "/any/a.json"));
  EXPECT_FALSE(passes("DELETE", "/any/a;.json"));
}

TEST(Requests, NothingTurnsAReadIntoAnotherRequest) {
  EXPECT_TRUE(passes("HEAD", "/repos/me/a?q=method", {"Accept", "Authorization"}));
  EXPECT_FALSE(passes("POST", "/repos/me/a"));
  EXPECT_FALSE(passes("get", "/repos/me/a"));
  EXPECT_FALSE(passes("GET", "/repos/me/a", {}, true));
  EXPECT_FALSE(passes("GET", "/repos/me/a?x=1&_%6dethod=DELETE"));
  for (const auto* field : {"X-HTTP-Method-Override", "X_Original_URL", "X-Rewrite-Url", "X-Forwarded-Host"})
    EXPECT_FALSE(passes("GET", "/repos/me/a", {field})) << field;
}

TEST(Amendments, TheLatestDecidesAndNoneWidensAKey) {
  using broker::Egress;
  const auto base = must(Egress::make({{"*.example.com", "x"}, {"a.example.com:80", "x"}}));
  const auto denied = base.amended({{false, "a.example.com"}}, Egress::Whose::kLanes);
  EXPECT_THAT(base.ports_at("a.example.com"), ElementsAre(443, 80));
  EXPECT_THAT(denied.ports_at("a.example.com"), IsEmpty());
  EXPECT_THAT(denied.ports_at("b.example.com"), ElementsAre(443));
  const std::vector<broker::Amendment> later{
      {false, "a.example.com"}, {true, "a.example.com", "x"}, {true, "a.example.com:22", "x"}};
  EXPECT_THAT(base.amended(later, Egress::Whose::kLanes).ports_at("a.example.com"), ElementsAre(22, 443));
  EXPECT_THAT(base.amended(later, Egress::Whose::kKeys).ports_at("a.example.com"), ElementsAre(443));
  const auto address = broker::Address::parse("93.184.216.34").value_or(broker::Address{});
  EXPECT_TRUE(base.rule_on({"b.example.com"}, address).allowed);
  EXPECT_FALSE(base.amended({{false, "93.184.216.34"}}, Egress::Whose::kLanes)
                   .rule_on({"b.example.com"}, address)
                   .allowed);
}

TEST(Dns, AQueryThatIsCutOrOddIsNeverTakenForAName) {
  const auto packet = "id\1\0\0\1\0\0\0\0\0\0\3Api\3a.b\0\0\1\0\1"s;
  EXPECT_EQ(guest::parse_dns_query(packet).value_or(guest::DnsQuery{}).name, "api.a?b");
  for (std::size_t size = 0; size < packet.size(); ++size)
    EXPECT_FALSE(guest::parse_dns_query(packet.substr(0, size))) << size;
  EXPECT_FALSE(guest::parse_dns_query("id\1\0\0\1\0\0\0\0\0\0\xC0\x0C\0\1\0\1"s));
  EXPECT_FALSE(guest::parse_dns_query("id\x81" + packet.substr(3)));
}

TEST(DetachKeys, AreFoundInEveryEncodingAndTakeNoOtherKey) {
  const auto now = run::DetachKeys::Clock::now();
  for (const auto& [prefix, key] : {std::pair{"\x1d", "d"},
                                    {"\x1b[27;5;93~", "d"},
                                    {"\x1b[93;5u\x1b[93;5:3u", "d"},
                                    {"\x1b[93;133u", "\x1b[100u"}}) {
    run::DetachKeys keys;
    EXPECT_EQ(keys.filter(concat("d", prefix), now), "d");
    EXPECT_FALSE(keys.were_typed());
    EXPECT_EQ(keys.filter(key, now), "");
    EXPECT_TRUE(keys.were_typed());
  }
  run::DetachKeys keys;
  EXPECT_EQ(keys.filter("\x1dx\x1d\x1d"
                        "d\x1b[A\x1b\x1d",
                        now),
            "\x1dx\x1d"
            "d\x1b[A\x1b");
  EXPECT_EQ(keys.filter("d", now + run::DetachKeys::kPatience),
            "\x1d"
            "d");
  EXPECT_FALSE(keys.were_typed());
}

TEST(ScreenModes, FollowOutputThatComesAByteAtATime) {
  run::ScreenModes modes;
  std::string at_rest;
  for (const char byte : "a\x1b[?1049;2004h\x1b[>1u\x1b]0;t\aé\x1b[?2004l\x1b[?25l\x1b[3"sv) {
    modes.follow({&byte, 1});
    if (modes.is_at_rest()) at_rest += byte;
  }
  EXPECT_EQ(at_rest, "ahu\a\xA9ll");
  EXPECT_EQ(modes.unfinished(), "\x1b[3");
  EXPECT_EQ(modes.entering(), "\x1b[>1u\x1b[?25l");
  EXPECT_EQ(modes.leaving(), "\x18\x1b[<1u\x1b[?25h\x1b[?1049l\x1b[0m");
}

}  // namespace
}  // namespace lanekeep::test
