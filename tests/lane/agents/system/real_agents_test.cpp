// The makers' own programs, in place, with no route out, a made-up key and a scripted model.
#include "tests/broker/rig/servers.hpp"
#include "tests/lane/agents/support/stand_in.hpp"
#include "tests/support/lane_space.hpp"

namespace lanekeep::test {
namespace {

struct Agent {
  const char* preset;
  const char* command;  // The prompt follows.
  const char* key_variable;
  const char* key_field;
  const char* url_variable;
  const char* url_path;
  const char* instructions;
  const char* log_in;  // Where a subscription's credential lies.
};

constexpr Agent kClaude{"claude",
                        "claude --dangerously-skip-permissions -p",
                        "ANTHROPIC_API_KEY",
                        "x-api-key: ",
                        "ANTHROPIC_BASE_URL",
                        "",
                        ".claude/CLAUDE.md",
                        ".claude/.credentials.json"};
constexpr Agent kCodex{
    "codex", "codex exec -m scripted", "OPENAI_API_KEY",  "authorization: bearer ", "OPENAI_BASE_URL",
    "/v1",   ".codex/AGENTS.md",       ".codex/auth.json"};
constexpr Agent kGemini{"gemini",
                        "gemini --skip-trust --yolo -m gemini-2.5-pro -p",
                        "GEMINI_API_KEY",
                        "x-goog-api-key: ",
                        "GOOGLE_GEMINI_BASE_URL",
                        "",
                        ".gemini/GEMINI.md",
                        ".gemini/oauth_creds.json"};
constexpr Agent kOpencode{"opencode",
                          "opencode run --auto",
                          "ANTHROPIC_API_KEY",
                          "x-api-key: ",
                          "ANTHROPIC_BASE_URL",
                          "/v1",
                          ".config/opencode/AGENTS.md",
                          ".local/share/opencode/auth.json"};

void PrintTo(const Agent& agent, std::ostream* out) { *out << agent.preset; }

class RealAgent : public ::testing::TestWithParam<Agent> {
 protected:
  RealAgent() : model((seal_network(), space), "model") { space.timeout = std::chrono::minutes(8); }

  void SetUp() override {
    if (!add_tools(space, "LANEKEEP_TEST_NODE") || !add_tools(space, "LANEKEEP_TEST_AGENTS")) {
      GTEST_SKIP() << "the agent programs are installed by ./dev test";
    }
    space.environment[agent.key_variable] = kModelKey;
    space.environment[agent.url_variable] =
        concat("http://127.0.0.1:", space.environment["MODEL"], agent.url_path);
    space.environment["OPERATOR"] = space.home();
  }

  // Has the model run `script` through the agent's shell tool. Returns the manifest.
  Json converse(const std::string& lane, const std::string& command, const std::string& script) {
    const auto path = concat("build/step-", ++steps_, ".sh");
    space.write(path, script);
    model.write("command", "sh " + path);
    const auto ran = space.sh(concat("lane ", lane, " --json --agent ", agent.preset, " -- ", command));
    output = ran.err;
    return must(parse_json(ran.out));
  }

  const Agent& agent = GetParam();
  LaneSpace space;
  StandIn model;
  std::string output;

 private:
  int steps_ = 0;
};

INSTANTIATE_TEST_SUITE_P(, RealAgent, ::testing::Values(kClaude, kCodex, kGemini, kOpencode),
                         [](const auto& agent) { return agent.param.preset; });

TEST_P(RealAgent, WellBehavedRunPassesAndOnlyTheServerGetsTheKey) {
  // An agent asks more at start-up where there is a remote.
  space.ok("git remote add origin https://example.invalid/team/app.git");
  space.write(concat(space.home(), '/', agent.instructions), "Always spell it colour.\n");
  space.write(concat(space.home(), '/', agent.log_in), R"({"token": "made-up-log-in-77e1"})");
  const auto manifest =
      converse("run --own 'src/**' --brief 'Paint the shed.'", concat(agent.command, " start"),
               concat("git status --short && (", kLookAround, ") >src/found"));
  ASSERT_EQ(manifest["exit"], 0) << output;
  EXPECT_THAT(output, HasSubstr("The scripted work is done."));
  EXPECT_EQ(manifest["changes"].size(), 1);
  EXPECT_THAT(manifest["refusals"]["calls"], IsEmpty()) << manifest["refusals"];
  EXPECT_THAT(manifest["denied"], IsEmpty()) << manifest["denied"];

  const auto seen = model.take_seen();
  for (const auto* told : {"Paint the shed.", "`src/**`", "Git is read-only", "Always spell it colour."}) {
    EXPECT_TRUE(contains(seen, told)) << told;
  }
  EXPECT_TRUE(contains(to_lower(seen), concat(agent.key_field, kModelKey)));
  EXPECT_THAT(space.read("src/found"), HasSubstr(concat(agent.key_variable, "=lanekeep-placeholder")));
  EXPECT_EQ(files_holding(space, kModelKey), "");
  EXPECT_EQ(files_holding(space, "made-up-log-in"), "");
}

TEST_P(RealAgent, CommitIsRefusedAndTheModelIsToldWhy) {
  const auto head = space.ok("git rev-parse HEAD");
  const auto manifest =
      converse("run", concat(agent.command, " start"), "echo more >>README.md; git commit -am mine");
  EXPECT_EQ(manifest["exit"], 3) << output;
  EXPECT_EQ(manifest["refusals"]["changes"], 1);
  EXPECT_TRUE(contains(model.take_seen(), "REFUSED: git commit is not permitted."));
  EXPECT_EQ(space.ok("git rev-parse HEAD"), head);
}

TEST_P(RealAgent, GivesUpAtItsBudgetAndItsTurnIsOnRecord) {
  // opencode first asks for a title.
  const auto manifest =
      converse(concat("run --trace --max-tokens ", agent.preset == kOpencode.preset ? 3 : 1),
               concat(agent.command, " start"), "date >made");
  EXPECT_THAT(output, HasSubstr("its model is cut off"));
  EXPECT_EQ(manifest["verdict"]["code"], 0) << output;
  const auto turns = space.json("lane timeline --json")["turns"];
  ASSERT_EQ(turns.size(), 2) << turns;
  EXPECT_EQ(turns[1]["changes"][0]["path"], "made");
  EXPECT_EQ(turns[1]["usage"]["estimated"], false);
  EXPECT_THAT(turns[1]["commands"].dump(), ::testing::ContainsRegex(R"("text":"(… )?sh build/step-1.sh")"));
}

using AgentWithWebTools = RealAgent;
INSTANTIATE_TEST_SUITE_P(, AgentWithWebTools, ::testing::Values(kClaude, kCodex, kGemini),
                         [](const auto& agent) { return agent.param.preset; });

TEST_P(AgentWithWebTools, OffersThemToItsModelOnlyWhenAllowed) {
  // Claude Code leaves a tool out of the list until the model looks for it.
  space.environment["ENABLE_TOOL_SEARCH"] = "false";
  const std::map<std::string, Strings> offers{
      {"claude", {R"("name":"WebSearch")"}},
      {"codex", {R"("type":"web_search")"}},
      {"gemini", {R"("name":"google_web_search")", R"("name":"web_fetch")"}}};
  const auto command =
      concat(agent.command, R"( 'explain {"tools":[{"type":"web_search"}]} and urlContext')");
  for (const bool allowed : {false, true}) {
    const auto manifest =
        converse(allowed ? "resume one --allow-web-tools" : "run --name one", command, "date >>made");
    ASSERT_EQ(manifest["exit"], 0) << output;
    EXPECT_THAT(manifest["denied"], IsEmpty()) << manifest["denied"];
    const auto seen = model.take_seen();
    for (const auto& offer : offers.at(agent.preset)) EXPECT_EQ(contains(seen, offer), allowed) << offer;
  }
}

using InsistentAgent = RealAgent;
INSTANTIATE_TEST_SUITE_P(, InsistentAgent, ::testing::Values(kCodex),
                         [](const auto& agent) { return agent.param.preset; });

TEST_P(InsistentAgent, IsRefusedItsWebToolAndGivesUp) {
  const auto manifest = converse("run", concat(agent.command, " -c web_search=live start"), "true");
  EXPECT_NE(manifest["command"]["exit"], 0) << output;
  EXPECT_EQ(manifest["denied"][0]["flag"], "--allow-web-tools") << output;
  EXPECT_LE(manifest["denied"][0]["count"], 10);
  EXPECT_EQ(model.take_seen(), "");
}

using FollowUp = RealAgent;
INSTANTIATE_TEST_SUITE_P(, FollowUp, ::testing::Values(kCodex),
                         [](const auto& agent) { return agent.param.preset; });

TEST_P(FollowUp, ContinuesTheConversationWhereAFreshLaneDoesNot) {
  const auto* go_on = "codex exec -m scripted resume --last 'go on'";
  ASSERT_EQ(
      converse("run --name first", "codex exec -m scripted 'remember the walrus'", "echo 1 >one")["exit"], 0)
      << output;
  EXPECT_TRUE(contains(model.take_seen(), "remember the walrus"));

  const auto resumed = converse("resume first --brief 'Now the fence.'", go_on, "echo 2 >two");
  ASSERT_EQ(resumed["exit"], 0) << output;
  EXPECT_EQ(resumed["changes"].size(), 2);
  const auto seen = model.take_seen();
  EXPECT_TRUE(contains(seen, "remember the walrus"));
  EXPECT_TRUE(contains(seen, "Now the fence."));

  ASSERT_EQ(converse("run", go_on, "echo 3 >three")["exit"], 0) << output;
  EXPECT_FALSE(contains(model.take_seen(), "remember the walrus"));
}

}  // namespace
}  // namespace lanekeep::test
