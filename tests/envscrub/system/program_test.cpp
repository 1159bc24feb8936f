#include "tests/support/workspace.hpp"

namespace lanekeep::test {
namespace {

using Scrubber = ForEachUser;
FOR_EACH_USER(Scrubber);

TEST_P(Scrubber, TheCommandGetsNoCredentialAndGitAndGhAreSetAside) {
  space.environment.insert(
      {{"MY_TOKEN", "canary-1"}, {"NOTES", "https://me:canary-2@h.invalid"}, {"MAX_TOKENS", "5"}});
  space.environment["TMPDIR"] = space.home();
  const auto* show = R"(sh -c 'tr "\0" "\n" </proc/$$/environ')";
  EXPECT_THAT(space.ok(show), HasSubstr("canary"));
  const auto scrubbed = space.ok(concat("lane-envscrub -- ", show));
  EXPECT_THAT(scrubbed, Not(HasSubstr("canary")));
  EXPECT_THAT(split(scrubbed, '\n'),
              ::testing::IsSupersetOf({"MAX_TOKENS=5", "GIT_CONFIG_GLOBAL=/dev/null",
                                       "GIT_CONFIG_SYSTEM=/dev/null", "GIT_TERMINAL_PROMPT=0"}));
  EXPECT_EQ(space.ok("lane-envscrub --keep MY_TOKEN --drop=max_* -- sh -c 'echo $MY_TOKEN$MAX_TOKENS'"),
            "canary-1\n");
}

TEST_P(Scrubber, GhsFolderIsEmptyEvenAfterAnEarlierRunFilledIt) {
  space.environment["TMPDIR"] = space.home();
  const auto* fill = R"(lane-envscrub -- sh -ec 'cd "$GH_CONFIG_DIR"; ls -A; chmod u+w .; touch hosts.yml')";
  EXPECT_EQ(space.ok(fill), "");
  EXPECT_EQ(space.ok(fill), "");
}

TEST_P(Scrubber, ExplainGivesNamesAndReasonsAndNoValue) {
  space.environment.insert({{"MY_TOKEN", "canary-1"}, {"NOTES", "https://me:canary-2@h.invalid"}});
  const auto both = space.sh("lane-envscrub --explain -- echo ran");
  EXPECT_EQ(both.out, "ran\n");
  EXPECT_EQ(both.err, space.ok("lane-envscrub --explain"));
  EXPECT_THAT(both.err, HasSubstr("drop MY_TOKEN: it is named like a credential (*TOKEN)\n"));
  EXPECT_THAT(both.err, HasSubstr("drop NOTES: its value holds a URL with a password\n"));
  EXPECT_THAT(both.err, Not(HasSubstr("canary")));

  const auto dropped = space.sh("lane explain env NOTES");
  EXPECT_THAT(dropped, Exits(1));
  EXPECT_EQ(dropped.out, "dropped: NOTES\n  rule: its value holds a URL with a password\n");
  EXPECT_THAT(space.ok("lane explain env MAX_TOKENS"), StartsWith("kept: MAX_TOKENS\n"));
  EXPECT_EQ(space.ok("lane explain env MY_TOKEN --keep 'MY_*' --json | jq .kept"), "true\n");
  space.write("policy.json", R"({"env": {"drop": ["EDITOR"]}})");
  EXPECT_THAT(space.sh("lane explain env EDITOR --policy policy.json").out, StartsWith("dropped: EDITOR\n"));
}

TEST_P(Scrubber, ItExitsAsAShellDoesAndSaysWhatWasWrongInOneLine) {
  space.environment["TMPDIR"] = space.home();
  EXPECT_THAT(space.sh("lane-envscrub -- sh -c 'exit 7'"), Exits(7));
  for (const auto& [words, status] : std::map<std::string, int>{{"-- no-such-program", 127},
                                                                {"-- /dev/null", 126},
                                                                {"", 125},
                                                                {"--keep", 125},
                                                                {"--keep -- true", 125},
                                                                {"--keep A=canary -- true", 125},
                                                                {"--frobnicate -- true", 125},
                                                                {"redact file", 125},
                                                                {"redact --pattern '('", 125},
                                                                {"redact --value-from UNSET", 125}}) {
    const auto result = space.sh("lane-envscrub " + words);
    EXPECT_THAT(result, Exits(status)) << words;
    EXPECT_THAT(split(result.err, '\n'), ElementsAre(StartsWith("lane-envscrub: "))) << words;
    EXPECT_THAT(result.err, Not(HasSubstr("canary")));
  }
}

#if defined(NDEBUG) && !defined(__SANITIZE_ADDRESS__)
TEST(ScrubberProgram, IsStaticAndUnderTwoMebibytes) {
  const Workspace space;
  const auto program = space.read(space.install().bin("lane-envscrub"));
  EXPECT_LT(program.size(), 2U << 20);
  EXPECT_FALSE(contains(program.substr(0, 4096), "/ld-")) << "it names a dynamic loader";
}
#endif

// Other programs do the encoding, so that a mistake in ours cannot cancel out.
TEST(Redact, AKnownValueIsMaskedInEveryCommonEncoding) {
  Workspace space;
  space.environment["KEY"] =
      "p@ss w/rd+\"caf\xC3\xA9\" \xF0\x9F\x94\x91 >>>??? and long enough that base64 wraps it onto a second "
      "line";
  space.write("encode.py", R"(
import base64, json, os, urllib.parse
key = os.environ["KEY"]
for text in (json.dumps(key)[1:-1], json.dumps(key, ensure_ascii=False)[1:-1], urllib.parse.quote(key),
             urllib.parse.quote(key, safe=""), urllib.parse.quote_plus(key), base64.b64encode(key.encode()).decode(),
             base64.urlsafe_b64encode(key.encode()).decode()):
    print(text)
)");
  EXPECT_THAT(split(space.ok("python3 encode.py | lane-envscrub redact --value-from KEY"), '\n'),
              ::testing::AllOf(::testing::SizeIs(7), ::testing::Each("[REDACTED]")));
  // At every offset within a line of base64, only the padding and a few digits at the edges are left.
  for (std::size_t before = 0; before < 60; ++before) {
    const auto out = space.ok(concat("printf '", std::string(before, '.'), "%s\\n' \"$KEY\" | base64 | ",
                                     "lane-envscrub redact --value-from KEY | tr -d '\\n'"));
    EXPECT_LE(out.size(), before * 4 / 3 + sizeof "[REDACTED]" + 14) << out;
  }
}

TEST(Redact, APromptComesOutWhileTheStreamIsStillOpen) {
  const Workspace space;
  EXPECT_EQ(space.ok(R"(mkfifo seen
      { printf 'Password: '; read -r _ <seen; printf ACME-1234; printf '5678\n'; } |
      lane-envscrub redact --pattern 'ACME-[0-9]{8}' | { head -c 10; echo >seen; cat; })"),
            "Password: [REDACTED]\n");
}

}  // namespace
}  // namespace lanekeep::test
