// What a preset puts in a lane, seen by a shell in the agent's place.
#include "tests/broker/rig/servers.hpp"
#include "tests/lane/agents/support/stand_in.hpp"
#include "tests/support/lane_space.hpp"

namespace lanekeep::test {
namespace {

class Presets : public ::testing::TestWithParam<User> {
 protected:
  Presets() {
    seal_network();
    space.environment["ANTHROPIC_API_KEY"] = kModelKey;
  }

  [[nodiscard]] Captured run(const std::string& flags, const std::string& script) const {
    return space.sh(concat("lane run --allow-empty ", flags, " -- sh -ec '", script, '\''));
  }

  void expect_refused(const std::string& flags, const std::string& message) const {
    const auto ran = run(flags, "true");
    EXPECT_THAT(ran, Exits(125));
    EXPECT_THAT(ran.err, HasSubstr(message));
    EXPECT_THAT(space.lane_folders(), IsEmpty());
  }

  LaneSpace space{GetParam()};
};
FOR_EACH_USER(Presets);

TEST_P(Presets, BadInputStopsTheLaneAndNamesTheFix) {
  expect_refused("--agent cluade", "did you mean claude?");
  expect_refused("--agent aider", "use claude, codex, gemini, opencode, or a file's path");
  expect_refused("--agent gemini", "export GEMINI_API_KEY");
  expect_refused("--agent ./absent.jsonc", "absent.jsonc");
  expect_refused("--allow-registry maven", "use one of: npm, pypi, cargo, go");
  space.environment["ANTHROPIC_BASE_URL"] = "http://api.lane.test";
  expect_refused("--agent claude", "cannot use ANTHROPIC_BASE_URL");
}

TEST_P(Presets, OnlyMarkdownIsBroughtAndAPastedKeyIsMasked) {
  space.environment["CLAUDE_CONFIG_DIR"] = space.home() + "/moved";
  space.ok(R"sh(mkdir -p ~/moved/rules/deep ~/dotfiles; ln -s ~/private.md planted.md; cd ~/moved
    echo "my key is $ANTHROPIC_API_KEY" >~/dotfiles/mine.md; ln -s ../dotfiles/mine.md CLAUDE.md
    echo rule >rules/deep/style.md; ln -s .. rules/deep/loop; mkfifo rules/pipe.md
    echo made-up-log-in | tee .credentials.json rules/settings.json ~/private.md
    ln -s ../.credentials.json rules/disguised.md; ln -s "$OLDPWD/planted.md" rules/through-the-tree.md)sh");
  const auto ran =
      run("--agent claude",
          "cd; find .claude -type f | sort; head -n 1 .claude/CLAUDE.md; echo ${CLAUDE_CONFIG_DIR-unset}");
  EXPECT_THAT(
      ran.out,
      StartsWith(
          ".claude/CLAUDE.md\n.claude/rules/deep/style.md\n.claude/settings.json\nmy key is [REDACTED"))
      << ran.err;
  EXPECT_THAT(ran.out, ::testing::EndsWith("\nunset\n"));
  EXPECT_EQ(files_holding(space, "made-up-log-in"), "");
  EXPECT_EQ(files_holding(space, kModelKey), "");
}

TEST_P(Presets, OperatorsBaseUrlMayBeOnTheirOwnNetwork) {
  const Servers servers(space);
  space.environment["SSL_CERT_FILE"] = space.environment["CA"];
  space.environment["ANTHROPIC_BASE_URL"] = servers.expand("https://api.lane.test:{HTTPS}/gateway");
  EXPECT_THAT(run("--agent claude", R"(curl -s -H "x-api-key: $ANTHROPIC_API_KEY" $ANTHROPIC_BASE_URL/x)"),
              Exits(0));
  EXPECT_THAT(servers.seen(), HasSubstr("GET /gateway/x"));
  EXPECT_THAT(servers.seen(), HasSubstr(concat("x-api-key: ", kModelKey)));
}

TEST_P(Presets, PolicysSecretTakesThePlaceOfThePresets) {
  const Servers servers(space);
  space.write("../home/key", "made-up-key-from-a-file\n");
  space.write("../policy.json", servers.expand(R"({"agent": "claude", "secrets": {"name": "ANTHROPIC_API_KEY",
      "from": "file:~/key", "upstream": "http://127.0.0.1:{HTTP}", "url_env": "ANTHROPIC_BASE_URL"}})"));
  space.ok("lane approve plan ../policy.json");
  EXPECT_THAT(
      run("--policy ../policy.json",
          R"(test -f ~/.claude.json; curl -s -H "x-api-key: $ANTHROPIC_API_KEY" $ANTHROPIC_BASE_URL/x)"),
      Exits(0));
  EXPECT_THAT(servers.seen(), HasSubstr("x-api-key: made-up-key-from-a-file"));
}

TEST_P(Presets, OnlyTheCommandCanUseAKeyAndNothingInALaneCanReadIt) {
  const Servers servers(space);
  space.environment["INNOCENT"] = space.environment["SECOND"] = "made-up-key-from-a-variable";
  space.environment["ANTHROPIC_BASE_URL"] = servers.expand("http://127.0.0.1:{HTTP}");
  space.write("../shown/key", "made-up-key-from-a-file\n");
  // The command leaves its URLs for the later ones to try.
  space.write("probe", R"sh(test -e urls || env | sed -n 's/^.*_URL=\(http.*\)/\1/p' >~/urls
      for url in $(cat urls ~/urls 2>/dev/null); do curl -s -o /dev/null $url/$1; done
      env; cat $SHOWN/key; true)sh");
  space.environment["SHOWN"] = space.root() + "/shown";
  space.write("../policy.json",
              servers.expand(R"({"name": "one", "agent": "claude", "files": {"read": "../shown"},
      "secrets": [
        {"name": "A", "from": "env:INNOCENT", "upstream": "http://127.0.0.1:{HTTP}", "url_env": "A_URL"},
        {"name": "B", "from": "file:../shown/key", "upstream": "http://127.0.0.1:{HTTP}", "url_env": "B_URL"}],
      "setup": "sh probe by-setup", "tests": "sh probe by-tests | grep made-up; test $? = 1"})"));
  space.ok("git add probe; git commit -qm probe; cd src; lane approve plan ../../policy.json");
  EXPECT_THAT(space.ok("lane run --allow-empty --read ../shown -- sh probe by-nobody"),
              AllOf(HasSubstr("made-up-key-from-a-variable"), HasSubstr("made-up-key-from-a-file")));

  auto said = space.ok(R"sh(cd src; lane run --policy ../../policy.json -- sh -c '
      cd ..; sh probe by-command; cp ~/urls urls; curl -s -o /dev/null -H "x-key: $B" $B_URL' 2>&1)sh");
  for (int round = 0; round < 2; ++round)
    said += space.ok("lane resume one -- sh -c 'cd ..; sh probe by-follow-up'");
  said += space.ok("lane commit one --brief-met -m x; cat $LANEKEEP_HOME/lanes/one/gate.log");
  EXPECT_THAT(said, AllOf(HasSubstr("setup: sh probe"), Not(HasSubstr("made-up-"))));
  EXPECT_THAT(servers.seen(), AllOf(HasSubstr("GET /by-command"), HasSubstr("x-key: made-up-key-from-a-file"),
                                    Not(::testing::ContainsRegex("by-(setup|tests|follow-up)"))));
}

TEST_P(Presets, OwnPresetNeedsApprovalUntilItChanges) {
  const std::string preset = R"({"agent": "mine", "folder": ".mine", "instructions": "RULES.md",
      "keys": {"name": "MINE", "from": "env:ANTHROPIC_API_KEY", "upstream": "https://api.lane.test/v2", "url_env": "MINE_URL"},
      "every_run": {".mine/config": ["url=${MINE_URL}", "key=${MINE}"]}})";
  space.write("../mine.jsonc", preset);
  expect_refused("--agent ../mine.jsonc", "mine.jsonc is not approved, and lets a lane use the key MINE");
  EXPECT_THAT(space.ok("lane approve plan ../mine.jsonc"), HasSubstr("RULES.md in ~/.mine"));
  EXPECT_EQ(
      run("--agent ../mine.jsonc", "cat ~/.mine/config; cmp ~/.mine/RULES.md $LANE_BRIEF && echo told").out,
      "url=http://127.0.0.1:61781/v2\nkey=lanekeep-placeholder-MINE\ntold\n");
  space.write("../mine.jsonc", preset + ' ');
  EXPECT_THAT(run("--agent ../mine.jsonc", "true").err, HasSubstr("has changed since it was approved"));
}

TEST_P(Presets, FollowUpHasTheKeyOnlyWhenAskedAgain) {
  ASSERT_THAT(
      run("--name one --agent claude", "echo kept >~/.claude.json; echo spoiled >~/.claude/CLAUDE.md"),
      Exits(0));
  const std::string look =
      " -- sh -c 'echo ${ANTHROPIC_API_KEY-none}; cat ~/.claude.json; head -n 1 ~/.claude/CLAUDE.md'";
  UserTerminal terminal(space.shell("lane resume one" + look));
  terminal.wait_for("use your key and instructions for claude");
  terminal.wait_for("Allow them again?");
  terminal.type("y\n");
  terminal.wait_for("lanekeep-placeholder-ANTHROPIC_API_KEY\r\nkept\r\n# Rules");
  EXPECT_EQ(terminal.finish(), 0);
  EXPECT_THAT(space.sh("lane resume one" + look).out, StartsWith("none\n"));
}

}  // namespace
}  // namespace lanekeep::test
