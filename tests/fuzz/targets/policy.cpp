// The input is a policy file.
#include "lane/policy/policy.hpp"

#include <algorithm>

#include "common/sys/path.hpp"
#include "tests/fuzz/support/target.hpp"

namespace lanekeep::fuzz::policy {
namespace {

using lanekeep::policy::parse_policy;
using lanekeep::policy::to_text;

void check(std::string_view input) {
  const auto policy = parse_policy(input, "file");
  if (!policy) {
    const auto place = split(policy.error().message, ':');
    REQUIRE(place.size() > 3 && place[0] == "file" && parse_number(place[1]) && parse_number(place[2]),
            policy.error().message);
    return;
  }
  // A lane's policy is stored as this text, and its follow-ups and gate go by what they read back.
  const auto stored = to_text(*policy);
  const auto again = parse_policy(stored, "stored");
  REQUIRE(again, again.error().message, " in ", stored);
  REQUIRE(to_text(*again) == stored, stored);
  REQUIRE(again->own == policy->own && again->brief == policy->brief && again->redact == policy->redact &&
              again->environment.set == policy->environment.set &&
              again->boundary.hide == policy->boundary.hide &&
              again->boundary.limits.time == policy->boundary.limits.time &&
              again->boundary.limits.memory == policy->boundary.limits.memory,
          stored);
  REQUIRE(policy->boundary.limits.time.count() >= 0);
  for (const auto& path : policy->carry) {
    REQUIRE(!path.starts_with('/') && !contains(concat('/', path, '/'), "/../"), path);
  }

  // As an editor on Windows would save it.
  if (input.starts_with('\xFF') || input.starts_with('\xFE')) return;
  std::string saved = "\xEF\xBB\xBF// A comment.\r\n";
  for (const char& byte : without_bom(input)) saved += byte == '\n' ? "\r\n" : std::string_view(&byte, 1);
  REQUIRE(to_text(sure(parse_policy(saved, "saved"))) == stored);
}

Strings seeds() {
  return {
      R"({"version": 1, "name": "fix", "brief": "Fix it.", "own": ["src/**", "./docs/"], "profile": "locked"})",
      R"({"files": {"read": "~/x", "hide": [".env",]}, /* c */ "env": {"keep": ["A"], "set": {"B": true, "C": 1}}})",
      R"({"network": [{"to": "docs.example.com:443", "purpose": "read"}, {"to": "*.bücher.example", "purpose": "p"}]})",
      R"({"secrets": {"name": "K", "from": "env:K", "upstream": "https://api.example.com/v1", "url_env": "U"}})",
      R"({"secrets": [{"name": "T", "from": "op://a/b/c", "commands": ["gh pr *"], "network": ["[2001:db8::1]:22"]}]})",
      R"({"carry": ["./node_modules/"], "setup": {"run": "npm ci", "registries": ["npm"]}, "redact": "A-\\d{8}"})",
      R"({"LIMITS": {"time": "1h30m", "memory": "1.5 GiB", "cpus": 2.0, "disk": 1024}, "commits": 2, "agent": null})",
      "{\n // c\n \"integration\": {\"tests\": [\"make\"], \"docs\": \"*.md\", \"shadow\": \"true\"},\n}\n",
      R"({"own": ["./!x", "./~/y"], "integration": {"docs": "./ z /"}})",
      "\xFF\xFE{\0}\0"s,
      R"({"onw": 'x'})"};
}

const Registration kTarget{
    "policy",
    {check, seeds,
     R"("own": "write": "drop": "processes": "as_file": "consequential": "migrations": "generated": "$schema": )"
     R"(null true false // /* */ \u0000 \n \\ file: host.lane.internal http:// xn-- ms days TiB 1e308 compat)"}};

}  // namespace
}  // namespace lanekeep::fuzz::policy
