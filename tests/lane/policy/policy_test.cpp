#include "lane/policy/policy.hpp"

#include "common/wire/json.hpp"
#include "tests/support/workspace.hpp"

namespace lanekeep::test {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kWholePolicy = R"json({
  "name": "fix-parser", // A comment, with a "quote.
  "brief": "Accept empty input: café, // and /* stay.",
  "own": ["./src/parser/", "tests/**"],
  "profile": "compat",
  "files": {"read": ["/opt"], "write": ["out"], "hide": [".env"]},
  "env": {"keep": ["A"], "drop": ["B"], "set": {"C": "1"}},
  "network": [{"to": "docs.example.com:443", "purpose": "read"}],
  "secrets": [
    {"name": "KEY", "from": "env:KEY", "upstream": "https://api.example.com", "url_env": "URL"},
    {"name": "GH_TOKEN", "from": "op://dev/github/token", "commands": ["gh pr view *"], "network": ["api.example.com"], "as_file": true}
  ],
  /* Another
     comment. */
  "carry": ["node_modules"], "setup": ["npm ci"], "redact": ["ACME-[0-9]{8}"], "tests": ["ctest"],
  "limits": {"time": "60m", "memory": "8GiB", "cpus": 4, "processes": 4096, "disk": "30GiB"}
})json";

Result<policy::Policy> read_policy(std::string_view text) { return policy::parse_policy(text, "p"); }
std::string plain_form(std::string_view text) { return to_text(must(read_policy(text))); }

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result(text);
  for (auto at = result.find(from); at != std::string::npos; at = result.find(from, at + to.size())) {
    result.replace(at, from.size(), to);
  }
  return result;
}

TEST(Policy, EveryKeyIsRead) {
  const auto read = must(read_policy(kWholePolicy));
  EXPECT_EQ(read.brief, "Accept empty input: café, // and /* stay.");
  EXPECT_THAT(read.own, ElementsAre("src/parser", "tests/**"));
  EXPECT_EQ(read.boundary.limits.time, 1h);
  EXPECT_EQ(read.boundary.limits.memory, 8ULL << 30);
  EXPECT_EQ(read.environment.set.at("C"), "1");
  EXPECT_TRUE(read.broker.secrets.at(1).as_file);
  EXPECT_EQ(plain_form(to_text(read)), to_text(read));
}

TEST(Policy, AFileAsPeopleSaveItReadsLikeACleanOne) {
  const auto utf16 =
      must(output_of({.argv = {"iconv", "-f", "UTF-8", "-t", "UTF-16"}}, {.input = kWholePolicy}));
  for (const auto& variant :
       Strings{concat("\xEF\xBB\xBF", kWholePolicy), replaced(kWholePolicy, "\n", "\r\n"),
               replaced(kWholePolicy, "\n", "\r"), replaced(kWholePolicy, "\n", " \t\n\n"),
               replaced(kWholePolicy, "\"]", "\", /* x */ ]"),
               replaced(kWholePolicy, "\"profile\": \"compat\"", "\"Profile\": \"Compat\""),
               replaced(kWholePolicy, "[\"ctest\"]", "\"ctest\""), replaced(kWholePolicy, ": 4,", ": \"4\","),
               utf16}) {
    EXPECT_EQ(plain_form(variant), plain_form(kWholePolicy)) << variant;
  }
}

TEST(Policy, AnErrorGivesLineColumnAndFix) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"{\n  \"onw\": []}", R"(p:2:3: unknown key "onw"; did you mean "own"?)"},
      {"{\"brief\": \"é\", \"limits\": {\"memmory\": 1}}",
       R"(p:1:27: unknown key "memmory"; did you mean "memory"?)"},
      {"{\"own\": [\"a\"],\r\n\"OWN\": [\"b\"]}", R"(p:2:1: "OWN" is given twice)"},
      {R"({"own": []})", "p:1:9: \"own\" is empty"},
      {R"({"own": ["a", "../b"]})", "p:1:15: "},
      {R"({"limits": {"time": "soon"}})", "p:1:21: 'soon' is not a length of time"},
      {R"({"limits": {"time": 0}})", "p:1:21: a limit must be above 0"},
      {R"({"limits": {"cpus": -1}})", "p:1:21: '-1' is not a whole number"},
      {R"({"files": ["a"]})", "p:1:11: expected { } with keys among: read, write, hide"},
      {R"({"network": [{"to": "example.com"}]})", "p:1:14: "},
      {R"({"redact": ["("]})", "p:1:13: "},
      {R"({"later": 1, "version": 2})", "p:1:25: this lanekeep reads policies of version 1, not 2"},
      {R"({"name": "a" "brief": "b"})", "p:1:14: unexpected string literal; expected '}' or a comma"},
      {"{\n# note\n}", "p:2:1: comments start with //"},
      {"{'own': 1}", "p:1:2: write text between plain double quotes"},
      {R"({"own": ["src\parser"]})", "p:1:10: write a backslash as"},
      {"{\"brief\": \"caf\xE9\"}", "p:1:11: this text is not UTF-8"},
      {R"({"brief": "a\u0000"})", "p:1:11: text cannot hold a NUL"},
      {R"({"own": [)", "p:1:10: the file ends too early"},
      {"// nothing\n", "p:1:1: the file holds no policy"},
      {std::string(100'000, '['), "p:1:65: nested deeper than 64"},
      {std::string(2'000'000, ' '), "p:1:1: the file is larger than 1 MiB"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(error_of(read_policy(text)), StartsWith(message));
}

TEST(Policy, EveryCutAndSlipGivesAPolicyOrAPlacedError) {
  for (std::size_t at = 0; at < kWholePolicy.size(); ++at) {
    for (const auto& text :
         {std::string(kWholePolicy.substr(0, at)), std::string(kWholePolicy).erase(at, 1)}) {
      EXPECT_THAT(error_of(read_policy(text)), ::testing::ContainsRegex("^(p:[0-9]+:[0-9]+: |.no error)"));
    }
  }
}

TEST(Policy, OnlyWhatReachesOutsideIsAGrant) {
  auto read = must(read_policy(kWholePolicy));
  policy::anchor_paths(read.boundary, "/no/tree", "/no/home");
  EXPECT_THAT(policy::grants(read, "/no/tree"),
              ElementsAre("reach docs.example.com:443: read",
                          "use the key KEY from env:KEY at https://api.example.com",
                          HasSubstr("in `gh pr view *`, reaching api.example.com"), "read /opt",
                          "see the variable A", "make nested user namespaces"));
}

// Each object's keys, as the parser lists them when it is given something else.
void expect_same_keys(const Json& schema, const std::string& before, const std::string& after) {
  Strings keys;
  for (const auto& [key, property] : schema.at("properties").items()) {
    keys.push_back(key);
    const auto& inner = property.contains("properties") ? property : property.value("items", property);
    if (inner.contains("properties")) expect_same_keys(inner, concat(before, "{\"", key, "\":"), "}" + after);
  }
  EXPECT_THAT(error_of(read_policy(before + "true" + after)),
              ::testing::EndsWith("among: " + join(keys, ", ")));
}

TEST(Policy, TheSchemaHasTheParsersKeys) {
  expect_same_keys(must(parse_json(must(read_file(source_path("lane/policy/policy.schema.json"))))), "", "");
}

TEST(Policy, EverySettingInTheTemplateWorks) {
  const auto text = must(read_file(source_path("lane/policy/policy.template.jsonc")));
  EXPECT_THAT(policy::grants(must(read_policy(text)), "/"), IsEmpty());
  EXPECT_EQ(must(read_policy(replaced(text, "  // \"", "  \""))).broker.secrets.size(), 1U);
}

}  // namespace
}  // namespace lanekeep::test
