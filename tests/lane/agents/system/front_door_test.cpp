// `lane claude` and its like without a terminal: the defaults, and what comes along.
#include "tests/lane/agents/support/agent_space.hpp"

namespace lanekeep::test {
namespace {

class FrontDoor : public AgentSpace {
 protected:
  FrontDoor() : model(space, "model") {
    const auto url = "http://127.0.0.1:" + space.environment["MODEL"];
    space.environment.insert({{"ANTHROPIC_API_KEY", kModelKey},
                              {"ANTHROPIC_BASE_URL", url},
                              {"OPENAI_API_KEY", kModelKey},
                              {"OPENAI_BASE_URL", url + "/v1"}});
  }

  // Has the model run `command`.
  Captured claude(const std::string& flags, const std::string& command, const std::string& prompt = "start") {
    model.write("command", command);
    return space.sh(concat("lane claude ", flags, " -- -p ", shell_quote(prompt)));
  }

  StandIn model;
};

TEST_F(FrontDoor, OpensInTwoLinesKeepsTheLaneAndNamesTheNextCommand) {
  const auto ran = claude("--name one", "date >made");
  ASSERT_THAT(ran, Exits(0));
  const auto lines = split(ran.err, '\n');
  EXPECT_THAT(lines.at(0), HasSubstr("one runs in a copy with a git of its own, on your API key"));
  EXPECT_THAT(lines.at(1), HasSubstr("it reaches only its model"));
  EXPECT_THAT(lines.at(2), HasSubstr("PASS"));
  EXPECT_THAT(ran.err, HasSubstr("lane apply one"));
  EXPECT_FALSE(space.exists("made"));
  space.ok("lane apply one; test -f made");
}

TEST_F(FrontDoor, ChangingNothingAndARefusedGitCallAreNoFailure) {
  const auto ran = claude("", "true");
  EXPECT_THAT(ran, Exits(0));
  EXPECT_THAT(ran.err, HasSubstr("nothing changed"));
  EXPECT_THAT(claude("--in-place", "date >>README.md; git commit -am mine"), Exits(0));
  EXPECT_EQ(space.last()["refusals"]["calls"].size(), 1) << space.last();
  EXPECT_EQ(space.ok("git status -s"), " M README.md\n");
}

TEST_F(FrontDoor, ContinueTakesUpTheLastLaneOfThatAgentAndItsConversation) {
  EXPECT_THAT(claude("--continue", "true").err, HasSubstr("no lane of claude to continue"));
  ASSERT_THAT(claude("--name one", "date >first", "remember the walrus"), Exits(0));
  space.ok("lane codex -- exec -m scripted 'mind the narwhal'");
  space.ok("lane codex --continue -- exec -m scripted 'go on' && : >../model/seen");
  ASSERT_THAT(claude("--continue", "cp first second"), Exits(0));
  EXPECT_TRUE(contains(model.take_seen(), "remember the walrus"));
  space.ok("lane codex --continue -- exec -m scripted 'go on'");
  EXPECT_TRUE(contains(model.take_seen(), "mind the narwhal"));
  EXPECT_EQ(space.lane_folders().size(), 2);
  space.ok("lane apply one; test -s second");

  ASSERT_THAT(claude("", "cp second third"), Exits(0));
  EXPECT_FALSE(contains(model.take_seen(), "remember the walrus"));
  // The second lane has taken over the first one's files.
  space.ok("lane diff one | grep second; lane undo one; test ! -e second; lane redo one; lane undo one");
}

TEST_F(FrontDoor, HidesSecretFilesAndShowGivesOneBack) {
  const Strings secret{".env", ".env.production", "src/.npmrc", "deploy.pem", "id_ed25519"};
  const Strings harmless{".env.example", ".npmrc", "public.pem"};
  for (const auto& name : {".env", ".env.production", ".env.example"})
    space.write(name, concat("in=", name, '\n'));
  space.write("src/.npmrc", "in=src/.npmrc\n//registry.example.org/:_authToken=made-up\n");
  space.write(".npmrc", "in=.npmrc\n//registry.example.org/:_authToken=${NPM_TOKEN}\n");
  for (const auto& name : {"deploy.pem", "id_ed25519"})
    space.write(name, concat("in=", name, "\n-----BEGIN ", "PRIVATE KEY-----\n"));
  space.write("public.pem", "in=public.pem\n-----BEGIN CERTIFICATE-----\n");
  const auto look = concat("grep -h ^in= ", join(secret, " "), ' ', join(harmless, " "), " >found");

  for (const auto* flags : {"--name one", "--name two --in-place"}) {
    const auto ran = claude(flags, look);
    EXPECT_THAT(ran.err, HasSubstr("hidden: .env, .env.production, deploy.pem"));
    EXPECT_EQ(space.ok("lane apply one || true; cat found; rm found"),
              "in=.env.example\nin=.npmrc\nin=public.pem\n");
  }
  ASSERT_THAT(claude("--name three --show .env", look), Exits(0));
  EXPECT_THAT(space.ok("lane apply three; cat found"), StartsWith("in=.env\nin=.env.example\n"));
  EXPECT_EQ(space.read(".env.production"), "in=.env.production\n");
}

TEST_F(FrontDoor, ClaudeKeepsItsRulesSkillsPlugInsAndMemoryButNoCredential) {
  const std::string token = "ghp_" + std::string(36, 'x');
  keep_at_home(".claude/settings.json", concat("\xEF\xBB\xBF{\r\n", R"j(
    "permissions": {"deny": ["Bash(touch:*)"]}, "apiKeyHelper": "pass show key", "sandbox": {"enabled": true},
    "env": {"MY_COLOUR": "teal", "GITHUB_TOKEN": ")j",
                                               token, "\"}}"));
  keep_at_home(".claude/skills/paint/SKILL.md",
               "---\nname: paint\ndescription: Paints sheds well.\n---\nRun paint.sh.\n");
  keep_at_home(".claude/skills/paint/paint.sh", "#!/bin/sh\necho painted $MY_COLOUR $GITHUB_TOKEN\n");
  keep_at_home(
      "market/.claude-plugin/marketplace.json",
      R"({"name": "mine", "owner": {"name": "me"}, "plugins": [{"name": "fence", "source": "./fence"}]})");
  keep_at_home("market/fence/skills/mend/SKILL.md",
               "---\nname: mend\ndescription: Mends fences well.\n---\nMend.\n");
  space.ok(R"(claude plugin marketplace add ~/market; claude plugin install fence@mine
    memory=~/.claude/projects/$(printf %s "$PWD" | tr -c a-zA-Z0-9 -)/memory
    mkdir -p "$memory"; echo 'The shed leans.' >"$memory/MEMORY.md")");
  const auto home = [&] { return space.ok("cd; find .claude* market -type f -exec cksum {} + | sort"); };
  const auto before = home();

  const auto ran =
      claude("--name one", "~/.claude/skills/paint/paint.sh >made; echo {} >~/.claude/settings.json");
  ASSERT_THAT(ran, Exits(0));
  for (const auto* line : {"apiKeyHelper: it fetches a credential", "env.GITHUB_TOKEN: it is a credential",
                           "sandbox: the lane is the sandbox"})
    EXPECT_THAT(ran.err, HasSubstr(concat("not brought: ", line)));
  const auto seen = model.take_seen();
  for (const auto* text : {"Paints sheds well.", "Mends fences well.", "The shed leans."})
    EXPECT_TRUE(contains(seen, text)) << text;
  claude("--continue", "touch forbidden");
  EXPECT_EQ(space.ok("lane apply one; git status -s; cat made"), "?? made\npainted teal\n");
  EXPECT_EQ(files_holding(space, token), "");
  EXPECT_EQ(home(), before);
}

TEST_F(FrontDoor, SettingsThatALaneCouldHaveWrittenAreLeftAndNamed) {
  space.write("settings.json", R"({"model": "the-lanes-choice"})");
  space.ok("mkdir ~/.claude; ln -s \"$PWD/settings.json\" ~/.claude/");
  EXPECT_THAT(claude("", "true").err, HasSubstr("settings.json: a lane could have written it"));
  EXPECT_FALSE(contains(model.take_seen(), "the-lanes-choice"));
}

TEST_F(FrontDoor, DefaultsComeFromTheOperatorsFileAndFlagsGoOnTop) {
  keep_at_home(".config/lanekeep/config.jsonc",
               R"({"version": 1, /* Mine. */ "files": {"hide": ["src/*.c"]}, "brief": "Paint it red."})");
  ASSERT_THAT(claude("--name one --brief 'Paint it blue.'", "cat src/main.c >read"), Exits(0));
  const auto seen = model.take_seen();
  EXPECT_TRUE(contains(seen, "Paint it blue.") && !contains(seen, "Paint it red."));
  EXPECT_EQ(space.ok("lane apply one; cat read"), "");
  EXPECT_EQ(space.ok("lane run --allow-empty -- cat src/main.c"), space.read("src/main.c"));

  keep_at_home(".config/lanekeep/config.jsonc", R"({"version": 1, "hid": []})");
  EXPECT_THAT(claude("", "true").err, ::testing::ContainsRegex("config.jsonc.*hid"));
}

TEST_F(FrontDoor, InitProposesWhatTheProjectNeeds) {
  space.write("package.json", R"({"scripts": {"test": "node test.js"}})");
  space.write("package-lock.json", "{}");
  space.ok("lane init");
  for (const auto* proposed : {R"("npm")", "npm ci", "npm test"})
    EXPECT_THAT(space.ok("grep -v '^ *//' lane.jsonc"), HasSubstr(proposed));
  space.ok("lane brief --policy lane.jsonc");
}

}  // namespace
}  // namespace lanekeep::test
