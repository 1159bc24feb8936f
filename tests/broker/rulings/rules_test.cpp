// No address here is ever connected to, and no name resolved.
#include "broker/binding.hpp"
#include "broker/egress.hpp"
#include "broker/operator_network.hpp"
#include "tests/support/workspace.hpp"

namespace lanekeep::broker {
namespace {

using namespace test;
using Pairs = std::vector<std::pair<std::string, std::string>>;

Egress allowing(const Strings& destinations) {
  std::vector<Exception> exceptions;
  for (const auto& to : destinations) exceptions.push_back({to, "a test"});
  return must(Egress::make(exceptions));
}

Address address(const std::string& text) {
  const auto parsed = Address::parse(text);
  if (!parsed) throw std::invalid_argument(text);
  return *parsed;
}

TEST(Destinations, HaveOneSpelling) {
  for (const auto& [text, normal] : Pairs{
           {"Example.COM.", "example.com:443"},
           {"example.com:080", "example.com:80"},
           {"a_b.example", "a_b.example:443"},
           {"BÜCHER.example", "xn--bcher-kva.example:443"},
           {"faß.example", "xn--fa-hia.example:443"},
           {"ｅｘａｍｐｌｅ。com", "example.com:443"},
           {"127.1", "127.0.0.1:443"},
           {"0177.0.0.01.", "127.0.0.1:443"},
           {"0X7F000001", "127.0.0.1:443"},
           {"2130706433:1", "127.0.0.1:1"},
           {"１２７.０.０.１", "127.0.0.1:443"},
           {"[::FFFF:7f00:1]:8", "127.0.0.1:8"},
           {"[0:0:0:0:0:0:0:1]", "[::1]:443"},
       }) {
    EXPECT_EQ(must(parse_destination(text)).text(), normal) << text;
    EXPECT_EQ(must(parse_destination(normal)).text(), normal);
  }
}

TEST(Destinations, ThatCouldBeReadTwoWaysAreRefused) {
  for (const auto& text : Strings{"",
                                  ".",
                                  "a..b",
                                  ".a",
                                  "a..",
                                  "a b",
                                  "a/b",
                                  "a@b",
                                  "a\\b",
                                  "a%2eb",
                                  "a:",
                                  "a:0",
                                  "a:65536",
                                  "a:+1",
                                  "a:1:2",
                                  "::1",
                                  "[::1",
                                  "[1.2.3.4]",
                                  "[fe80::1%lo]",
                                  "1.2.3.4.5",
                                  "256.1.1.1",
                                  "08.1.1.1",
                                  "a.1",
                                  "4294967296",
                                  "a\xff",
                                  "a／b",
                                  {"a\0.b", 4},
                                  std::string(64, 'a'),
                                  std::string(1 << 20, 'a')}) {
    EXPECT_FALSE(parse_destination(text)) << text.substr(0, 70);
  }
}

TEST(Exceptions, MatchAHostOrASuffixOnOnePort) {
  const auto egress = allowing({"docs.example", "*.wild.example:8443", "*.internal"});
  for (const auto* to : {"docs.example:443", "a.wild.example:8443", "a.b.wild.example:8443"}) {
    EXPECT_TRUE(egress.rule_on(must(parse_destination(to))).allowed) << to;
  }
  for (const auto* to : {"docs.example:80", "a.docs.example", "docs.example.other", "xdocs.example",
                         "wild.example:8443", "awild.example:8443", "a.wild.example", "host.lane.internal"}) {
    EXPECT_FALSE(egress.rule_on(must(parse_destination(to))).allowed) << to;
  }
  EXPECT_FALSE(allowing({}).rule_on({"docs.example"}).allowed);
}

TEST(Exceptions, ThatAreMalformedGetTheFix) {
  for (const auto& [to, fix] : Pairs{{"*", "*.example.com"},
                                     {"a.*.example", "*.example.com"},
                                     {"*.", "not a host name"},
                                     {"*.0.0.1", "not an address"},
                                     {"a.example:*", "*.example.com"},
                                     {"https://a.example/b", "write a.example:443"},
                                     {"10.0.0.0/8", "address range"},
                                     {"::1", "brackets"}}) {
    EXPECT_THAT(error_of(validate(Exception{to, "a test"})), HasSubstr(fix));
  }
  EXPECT_THAT(error_of(validate(Exception{"a.example", " "})), HasSubstr("purpose"));
}

TEST(Addresses, InsideTheOperatorsNetworksMustBeNamed) {
  for (const auto& [scope, texts] :
       Pairs{{"loopback", "127.0.0.1 127.255.255.255 0.0.0.0 ::1 :: ::ffff:127.0.0.1 2002:7f00:1::"},
             {"private",
              "10.0.0.1 172.16.0.0 172.31.255.255 192.168.1.1 100.64.0.0 100.100.100.200 168.63.129.16 "
              "fc00::1 fd00:ec2::254 fec0::1 ::ffff:10.0.0.1 64:ff9b::10.0.0.1"},
             {"link-local", "169.254.169.254 fe80::1 febf::1 64:ff9b::169.254.169.254"},
             {"reserved",
              "192.0.0.192 198.18.0.1 224.0.0.1 255.255.255.255 ff02::1 2001::1 ::10.0.0.1 64:ff9b:1::1"},
             {"public",
              "9.255.255.255 11.0.0.0 172.15.255.255 172.32.0.0 100.128.0.0 169.255.0.0 223.255.255.255 "
              "2600::1 2001:4860::1 64:ff9b::11.0.0.0"}}) {
    for (const auto& text : split(texts, ' ')) {
      const auto resolved = address(text);
      const auto literal = Destination{resolved.text()}.text();
      EXPECT_EQ(to_text(scope_of(resolved)), scope) << text;
      const auto ruling =
          allowing({"a.example", Destination{resolved.text(), 80}.text()}).rule_on({"a.example"}, resolved);
      EXPECT_EQ(ruling.allowed, scope == "public") << text;
      EXPECT_EQ(ruling.needs, ruling.allowed ? "" : literal);
      EXPECT_TRUE(allowing({"a.example", literal}).rule_on({"a.example"}, resolved).allowed) << text;
      EXPECT_FALSE(allowing({literal}).rule_on({"a.example"}, resolved).allowed) << text;
    }
  }
}

TEST(Bindings, MatchWordByWord) {
  const auto binding = must(Binding::parse(" gh  pr view * --jq '.a | .b' \"*\" "));
  const auto with = [](const std::string& word) {
    return Strings{"gh", "pr", "view", word, "--jq", ".a | .b", "*"};
  };
  for (const auto* word : {"7", "a b", "a-b", "$(id)"}) EXPECT_TRUE(binding.matches(with(word))) << word;
  for (const auto& word : Strings{"-R", "--web", "-", "", {"7\0", 2}})
    EXPECT_FALSE(binding.matches(with(word))) << word;
  auto other = with("7");
  other.back() = "x";
  EXPECT_FALSE(binding.matches(other));
  EXPECT_FALSE(must(Binding::parse("gh *")).matches({"gh"}));
  EXPECT_FALSE(must(Binding::parse("gh *")).matches({"gh", "a", "b"}));
  for (const auto* text : {"", "* view", "./gh", "gh repos/*", "gh **", "gh | cat", "gh $HOME", "gh 'open"}) {
    EXPECT_FALSE(Binding::parse(text)) << text;
  }
}

TEST(Secrets, ThatAreMalformedGetTheFixAndRepeatNoKey) {
  const Secret good{.name = "KEY", .from = "env:KEY", .upstream = "https://a.example/v1", .url_env = "URL"};
  EXPECT_TRUE(validate(good));
  struct Case {
    std::string Secret::*field;
    std::string value;
    std::string error;
  };
  for (const auto& [field, value, error] : std::vector<Case>{
           {&Secret::name, "A-B", "a variable's name"},
           {&Secret::url_env, "https_proxy", "cannot be https_proxy"},
           {&Secret::url_env, "", "url_env"},
           {&Secret::from, "hunter2", "env:NAME, file:PATH or op://"},
           {&Secret::from, "op://vault", "op://VAULT/ITEM/FIELD"},
           {&Secret::upstream, "", "either"},
           {&Secret::upstream, "a.example", "must start with https://"},
           {&Secret::upstream, "http://a.example", "must be https"},
           {&Secret::upstream, "http://10.0.0.1", "must be https"},
           {&Secret::upstream, "http://[2002:7f00:1::]", "must be https"},
           {&Secret::upstream, "https://me:hunter2@a.example", "no user, password"},
           {&Secret::upstream, "http://host.lane.internal:8000", "(no error)"},
       }) {
    auto secret = good;
    secret.*field = value;
    EXPECT_THAT(error_of(validate(secret)), AllOf(HasSubstr(error), Not(HasSubstr("hunter2"))));
  }
  EXPECT_THAT(error_of(validate(Rules{.secrets = {good, good}})), HasSubstr("set KEY twice"));
}

TEST(OperatorsProxy, IsChosenAsCurlChoosesIt) {
  const Environment environment{{"https_proxy", "lower.example:1"},
                                {"HTTPS_PROXY", "http://upper.example:2"},
                                {"ALL_PROXY", "socks5://me:hunter2@all.example"},
                                {"no_proxy", ".corp.example, b.example:8443,10.0.0.0/8,::1"}};
  const auto proxy_for = [&](const std::string& to) {
    const auto proxy = must(operator_proxy(environment, must(parse_destination(to)), Traffic::kOther));
    return proxy ? proxy->to.text() : "direct";
  };
  for (const auto* to : {"corp.example", "a.corp.example", "b.example:8443", "10.1.2.3", "[::1]"}) {
    EXPECT_EQ(proxy_for(to), "direct") << to;
  }
  for (const auto* to : {"acorp.example", "b.example", "11.0.0.1"})
    EXPECT_EQ(proxy_for(to), "lower.example:1") << to;
  EXPECT_THAT(error_of(operator_proxy(environment, {"a.example"}, Traffic::kPlainHttp)),
              AllOf(HasSubstr("cannot use the proxy in all_proxy"), Not(HasSubstr("hunter2"))));
}

}  // namespace
}  // namespace lanekeep::broker
