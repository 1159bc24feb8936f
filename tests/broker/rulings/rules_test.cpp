// No address here is ever connected to, and no name resolved.
#include "broker/binding.hpp"
#include "broker/egress.hpp"
#include "broker/known_registries.hpp"
#include "broker/operator_network.hpp"
#include "broker/server/registry_read.hpp"
#include "broker/server/system_authorities.hpp"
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
              "192.0.0.192 203.0.113.1 224.0.0.1 255.255.255.255 ff02::1 2001::1 ::10.0.0.1 64:ff9b:1::1"},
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

TEST(Addresses, ThatAProxyHandsOutServeAnAllowedNameAlone) {
  const auto egress = allowing({"a.example"});
  EXPECT_TRUE(egress.rule_on({"a.example"}, address("198.19.255.1")).allowed);
  EXPECT_FALSE(egress.rule_on({"b.example"}, address("198.18.0.1")).allowed);
  EXPECT_FALSE(egress.rule_on({"198.18.0.1"}, address("198.18.0.1")).allowed);
}

TEST(Addresses, OfTheOperatorsRegistryMayBeAnyButLinkLocal) {
  const auto egress = must(Egress::make({{"own.example", "a"}, {"b.example", "b"}}, {"own.example:443"}));
  for (const auto* text : {"10.0.0.1", "fd00::1", "192.0.2.1", "240.0.0.1", "127.0.0.1"}) {
    EXPECT_TRUE(egress.rule_on({"own.example"}, address(text)).allowed) << text;
    EXPECT_FALSE(egress.rule_on({"b.example"}, address(text)).allowed) << text;
    EXPECT_FALSE(egress.rule_on({text}, address(text)).allowed) << text;
  }
  EXPECT_FALSE(egress.rule_on({"own.example"}, address("169.254.169.254")).allowed);
}

TEST(Registries, TokenReachesGitLabsAndAzuresFilesAndNothingBesideThem) {
  const auto gets_token = [](const std::string& registry, std::string target) {
    for (auto at = target.find("ID"); at != std::string::npos; at = target.find("ID"))
      target.replace(at, 2, "01234567-89ab-cdef-0123-456789abcdef");
    const auto url = must(parse_url("https://a.example" + registry));
    const std::vector<ServedRegistry> registries{{url, "Bearer t"}};
    return registry_read_by({.method = "GET", .target = std::move(target)}, url, registries) != nullptr;
  };
  for (const auto& [registry, target] : Pairs{
           {"/api/v4/packages/npm/", "/api/v4/projects/7/packages/npm/@a/b/-/@a/b-1.0.0.tgz"},
           {"/git/api/v4/groups/a/-/packages/npm/", "/git/api/v4/projects/7/packages/npm/b/-/b-1.tgz"},
           {"/api/v4/groups/a/-/packages/pypi/", "/api/v4/groups/3/-/packages/pypi/files/0f/b.whl"},
           {"/api/v4/projects/a%2Fb/packages/pypi/", "/api/v4/projects/7/packages/pypi/files/0f/b.whl"},
           {"/org/project/_packaging/feed/pypi/", "/org/ID/_packaging/ID/pypi/download/b/1/b.whl"},
           {"/org/_packaging/feed/npm/registry/", "/org/_packaging/ID@Local/npm/registry/b/-/b-1.tgz"},
       }) {
    EXPECT_TRUE(gets_token(registry, target)) << target;
  }
  for (const auto& [registry, target] : Pairs{
           {"/api/v4/packages/npm/", "/api/v4/projects/7/variables"},
           {"/api/v4/packages/npm/", "/api/v4/projects/7/packages/generic/a/1/b"},
           {"/api/v4/packages/npm/", "/api/v4/projects/7/packages/pypi/files/0f/b.whl"},
           {"/api/v4/packages/npm/", "/api/v4/projects/7/packages/npm/%2e%2e/../variables"},
           {"/api/v4/packages/npm/", "/api/v4/projects/7%2Fvariables%3F/packages/npm/b"},
           {"/api/v4/packages/npm/", "/api/v4/projects/7/variables?/packages/npm/b"},
           {"/npm/", "/api/v4/projects/7/packages/npm/b/-/b-1.tgz"},
           {"/org/project/_packaging/feed/pypi/", "/other/ID/_packaging/ID/pypi/download/b.whl"},
           {"/org/project/_packaging/feed/pypi/", "/org/ID/_packaging/other/pypi/download/b.whl"},
           {"/org/project/_packaging/feed/pypi/", "/org/ID/_packaging/ID@?/pypi/download/b.whl"},
           {"/org/project/_packaging/feed/pypi/", "/org/ID/_apis/ID/pypi/download/b.whl"},
           {"/org/_packaging/feed/pypi/", "/ID/_packaging/ID/pypi/download/b.whl"},
           {"/org/_packaging/feed/pypi/", "/org/_packaging/ID/pypi/download/../../../../_apis"},
       }) {
    EXPECT_FALSE(gets_token(registry, target)) << target;
  }
}

TEST(Registries, ARedirectIsFollowedOnlyToPublicHttpsAndWithoutTheToken) {
  const auto follows = [](const char* location) {
    return storage_named_by({.status = 302, .fields = {{"Location", location}}}, {"the-token"}).has_value();
  };
  EXPECT_TRUE(follows("https://storage.example/a?signature=b"));
  for (const auto* location :
       {"http://storage.example/a", "/a", "https://u:p@storage.example/", "https://host.lane.internal/",
        "https://10.0.0.1/", "https://0x7f.1/", "https://169.254.169.254/", "https://[fd00::1]/",
        "https://198.18.0.1/", "https://storage.example/?t=the-token"}) {
    EXPECT_FALSE(follows(location)) << location;
  }
}

TEST(Registries, ADenialSuggestsTheRegistrysOwnFlag) {
  const Workspace space;
  space.write(space.home() + "/.npmrc", "@a:registry=https://npm.example/x\nproxy=https://proxy.example\n");
  for (const auto& [to, name] : Pairs{{"registry.npmjs.org:443", "npm"},
                                      {"npm.example:443", "npm"},
                                      {"pypi.org:443", "pypi"},
                                      {"index.crates.io:443", "cargo"},
                                      {"proxy.golang.org:443", "go"}}) {
    EXPECT_EQ(ways_to_allow(to, space.environment),
              concat("--allow-registry ", name, ", or --allow-net ", to, " --purpose TEXT"));
  }
  EXPECT_THAT(ways_to_allow("proxy.example:443", space.environment), StartsWith("--allow-net"));
}

TEST(Authorities, AreFoundInAFolderWhereThereIsNoBundle) {
  const Workspace space;
  space.write("certs/5ad8a5d6.0", "trusted");
  space.write("certs/0123abcd.1", "trusted");
  space.write("certs/server.pem", "not an authority");
  EXPECT_EQ(authorities_in(space.repo() + "/cert.pem", {space.repo() + "/certs"}), "trusted");
  EXPECT_THAT(find_system_authorities({}), HasSubstr("BEGIN CERTIFICATE"));
}

}  // namespace
}  // namespace lanekeep::broker
