#include "envscrub/redactor.hpp"

#include <random>

#include "common/secrets/shapes.hpp"
#include "tests/support/workspace.hpp"

namespace lanekeep::test {
namespace {

using envscrub::Redactor;

// Keys are put together here, so that no scanner takes this file for a leak.
const std::string kGitHub = "ghp_" + std::string(36, 'Q');
const std::string kJwt = concat("eyJ", "hbGciOiJIUzI1NiJ9.", "eyJ", "zdWIiOiIxMjM0NTY3ODkwIn0.QQ-Q_QQQ");
const std::string kBegin = concat("-----BEGIN ", "EC PRIVATE KEY-----");
const std::string kEnd = concat("-----END ", "EC PRIVATE KEY-----");
const std::string kLine(64, 'Q');
const std::string kValue = "p@ss w/rd+\"caf\xC3\xA9\"&>>??";

Redactor sample_redactor() {
  return must(
      Redactor::make({.values = {kValue, "overlap-one", "one-overlap", "line one\nline two\n"},
                      .patterns = {"ACME-[0-9]{8}", "(?i)\\bpin=\\S+", "^id:\\d+$", "(?s)<<.{1,9}?>>"}}));
}

const std::vector<std::pair<std::string, std::string>> kSamples{
    {"a " + kGitHub + " b", "a [REDACTED] b"},
    {"x" + kGitHub, "xghp_[REDACTED]"},
    {"\x1b[1;32msk-" + kLine + "\x1b[0m", "\x1b[1;32m[REDACTED]\x1b[0m"},
    {"\\nsk-" + kLine + "\\n", "\\n[REDACTED]\\n"},
    {"id=AKIA" + kLine.substr(0, 16) + ",", "id=[REDACTED],"},
    {"AWS_SECRET_ACCESS_KEY = " + kLine.substr(0, 38) + "/+", "AWS_SECRET_ACCESS_KEY = [REDACTED]"},
    {"\"SecretAccessKey\": \"" + kLine + '"', "\"SecretAccessKey\": \"[REDACTED]\""},
    {"> authorization: Basic QQQQQQQQ==\r\n", "> authorization: Basic [REDACTED]\r\n"},
    {"t=" + kJwt + ";", "t=[REDACTED];"},
    {"https://me:p@ss@h.invalid:1/a@b", "https://me:[REDACTED]@h.invalid:1/a@b"},
    {"https://" + kLine + "@h.invalid", "https://[REDACTED]@h.invalid"},
    {concat("a\n", kBegin, '\n', kLine, "\nQQ==\n", kEnd, "\nb"), "a\n[REDACTED]\nb"},
    {concat("+", kBegin, "\r\n+", kLine, "\r\n+", kEnd, "\r\n"), "+[REDACTED]\r\n"},
    {concat("\"", kBegin, "\\n", kLine, "\\n", kEnd, "\\n\""), "\"[REDACTED]\\n\""},
    {concat(kBegin, '\n', kLine, "\nthe log goes on\n"), "[REDACTED]\nthe log goes on\n"},
    {"<" + kValue + ">", "<[REDACTED]>"},
    {"an overlap-one-overlap.", "an [REDACTED]."},
    {"line one\r\nline two!", "[REDACTED]!"},
    {"ACME-123456789 ACME-1234567", "[REDACTED]9 ACME-1234567"},
    {"PIN=caf\xC3\xA9 spin=1", "[REDACTED] spin=1"},
    {"id:1\nid:2x\n", "[REDACTED]\nid:2x\n"},
    {"<<a\nb>> c", "[REDACTED] c"},
    {"pin=" + kGitHub + "! ", "[REDACTED] "},
};

TEST(Redactor, MasksEachKindAndNothingAroundIt) {
  auto redactor = sample_redactor();
  for (const auto& [text, masked] : kSamples) EXPECT_EQ(redactor.redact(text), masked);
}

TEST(Redactor, EveryKeyShapeInTheTableIsMasked) {
  auto redactor = must(Redactor::make({}));
  for (const auto& shape : secrets::kShapes) {
    if (shape.form != secrets::Form::kKey && shape.form != secrets::Form::kWordKey) continue;
    const auto key = concat(' ', shape.anchor, std::string(shape.shortest, 'Q'), ' ');
    EXPECT_THAT(redactor.redact(key), Not(HasSubstr("Q"))) << key;
  }
}

TEST(Redactor, ASecretSplitAtAnyByteIsCaught) {
  auto redactor = sample_redactor();
  for (const auto& [text, masked] : kSamples) {
    for (std::size_t cut = 1; cut < text.size(); ++cut) {
      std::string out;
      redactor.feed(text.substr(0, cut), out);
      redactor.feed(text.substr(cut), out);
      redactor.finish(out);
      ASSERT_EQ(out, masked) << "cut at " << cut;
    }
  }
}

TEST(Redactor, HowAStreamIsCutNeverChangesWhatComesOut) {
  std::mt19937 random(parse_number(variable("LANEKEEP_TEST_SEED")).value_or(7));
  auto redactor = sample_redactor();
  for (auto rounds = parse_number(variable("LANEKEEP_TEST_CALLS")).value_or(500); rounds > 0; --rounds) {
    std::string text;
    for (int piece = 0; piece < 12; ++piece) {
      const auto& sample = kSamples[random() % kSamples.size()].first;
      text += sample.substr(random() % 3 == 0 ? random() % sample.size() : 0,
                            random() % 2 == 0 ? random() % 40 : 999);
    }
    std::string out;
    const auto longest = 1 + random() % 30;
    for (std::size_t at = 0, size = 0; at < text.size(); at += size) {
      size = 1 + random() % longest;
      redactor.feed(text.substr(at, size), out);
    }
    redactor.finish(out);
    ASSERT_EQ(out, redactor.redact(text)) << text;
  }
}

TEST(Redactor, APromptIsNotHeldBack) {
  auto redactor = sample_redactor();
  for (const std::string prompt :
       {"Password: ", "Continue? [y/N] ", "Enter your name:", "$ ", "Loading", "50%\r", "...",
        "Visit https://example.invalid", "all done\n", "API key: "}) {
    std::string out;
    redactor.feed(prompt, out);
    EXPECT_EQ(out, prompt);
    redactor.finish(out);
  }
}

TEST(Redactor, OtherBytesAreUntouched) {
  std::mt19937 random(7);
  std::string noise(300'000, '\0');
  for (auto& byte : noise) byte = static_cast<char>(random());
  std::string repeated;
  while (repeated.size() < 200'000) repeated += "eyJ";
  auto redactor = must(Redactor::make({.values = {kValue}, .patterns = {"ACME-[0-9]{8}"}}));
  for (const auto& text :
       {noise, repeated, concat("-----BEGIN CERTIFICATE-----\n", kLine, "\n-----END CERTIFICATE-----\n"),
        concat("ssh://git@h.invalid:22/x http://[::1]:80/ task-", kLine, " Authorization: Bearer $TOKEN eyJ",
               kLine)}) {
    EXPECT_TRUE(redactor.redact(text) == text) << text.substr(0, 40);
  }
}

TEST(Redactor, WhatIsHeldBackIsBounded) {
  auto redactor = must(Redactor::make({.patterns = {"(?s)open.*close"}}));
  for (const auto* start : {"open", "eyJ", "x://a:"}) {
    const auto text = start + std::string(1 << 20, 'z');
    std::string out;
    redactor.feed(text, out);
    EXPECT_LE(text.size() - out.size(), 16U << 10) << start;
    redactor.finish(out);
  }
  EXPECT_EQ(redactor.redact(kGitHub + std::string(1 << 20, 'z') + '.'), "[REDACTED].");
}

TEST(Redactor, AnyPatternThatRe2TakesStreams) {
  for (const auto& [pattern, text] :
       std::vector<std::pair<std::string, std::string>>{{"[]x[:digit:]\\]]+y", "]1xy"},
                                                        {"\\Qa.(b\\E+c", "a.(bbc"},
                                                        {"(?P<n>a|bc){2,}\\x41\\x{42}\\103", "bcaABC"},
                                                        {"\\p{Greek}\\pL{,2}", "\xCE\xB1z{,2}"},
                                                        {"(?i:k)e[^ ]*?y", "Ke-y"},
                                                        {"a\\Qb|c", "ab|c"}}) {
    auto redactor = must(Redactor::make({.patterns = {pattern}}));
    std::string out;
    for (const char& byte : concat("( ", text, " )")) redactor.feed({&byte, 1}, out);
    EXPECT_EQ(out, "( [REDACTED] )") << pattern;
  }
}

TEST(Redactor, ABadPatternIsNamedByNumberAndNotQuoted) {
  const auto error = error_of(Redactor::make({.patterns = {"fine", "hunter2("}}));
  EXPECT_THAT(error, HasSubstr("pattern 2"));
  EXPECT_THAT(error, Not(HasSubstr("hunter2")));
}

}  // namespace
}  // namespace lanekeep::test
