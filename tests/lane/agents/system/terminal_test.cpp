// The real agents on a terminal, from one command to one key press.
#include "tests/lane/agents/support/agent_space.hpp"

namespace lanekeep::test {
namespace {

constexpr const char* kToolToken = "made-up-tool-token-41c07be2";  // As in tool_server.py.
constexpr const char* kDone = "The scripted work is done.";

class OnATerminal : public AgentSpace {
 protected:
  OnATerminal() : model(space, "model"), tools(space, "tool_server") {
    const auto url = "http://127.0.0.1:" + space.environment["MODEL"];
    space.environment.insert({{"ANTHROPIC_API_KEY", kModelKey},
                              {"ANTHROPIC_BASE_URL", url},
                              {"OPENAI_API_KEY", kModelKey},
                              {"OPENAI_BASE_URL", url + "/v1"},
                              {"GEMINI_API_KEY", kModelKey},
                              {"GOOGLE_GEMINI_BASE_URL", url},
                              {"TOOL_TOKEN", kToolToken}});
    keep_at_home("bin/tools.py", space.read("../tool_server/tool_server.py"));
    keep_at_home("bin/hook", "#!/bin/sh\necho from the hook >hooked\n");
    space.write(".env", "KEY=made-up-project-key-7d20\n");
    model.write("calls", R"({"near_tool": {}, "far_tool": {}})");
    model.write("command", "cat .env >read; echo lane >>README.md; git commit -qam Painted");
  }

  [[nodiscard]] std::string far_url() {
    return concat("http://127.0.0.1:", space.environment["TOOLS"], "/mcp");
  }
  [[nodiscard]] std::string home_files() const {
    return space.ok("cd; find . -type f -not -path './.cache/*' -exec cksum {} + | sort");
  }

  // Nothing is typed before `prompt` shows, so a question would end the test.
  void converse(const Pane& pane, const std::string& agent, const std::string& prompt) {
    pane.enter(concat("lane ", agent, "; echo ended $?"));
    pane.wait_for(prompt);
    pane.enter("paint the shed");
    // The model hears of its command once that has run.
    wait_until([&] { return contains(space.read("../model/seen"), "git commit -qam Painted"); });
    pane.wait_for(kDone);
  }

  static void resize_and_interrupt(const Pane& pane) {
    // What is typed wraps only where the agent has learnt of the new width.
    pane.tmux("resize-window -x 60 -y 40");
    const auto line = join(Strings(8, "typewriter"), " ");
    pane.tmux("send-keys -l '" + line + " end'");
    pane.wait_for("typewriter end");
    EXPECT_THAT(pane.screen(), ::testing::ContainsRegex("typewriter *\n +typewriter"));
    pane.tmux("resize-window -x 150 -y 50");
    interrupt(pane, 2);
  }

  static void interrupt(const Pane& pane, int times) {
    for (; times > 0; --times) pane.tmux("send-keys C-c \\; run-shell 'sleep 0.3'");
  }

  void expect_set_up_was_used(const std::string& before) {
    const auto seen = model.take_seen();
    for (const auto* text : {"near_tool answers from /", "far_tool answers", R"("model":"my-own-model")"})
      EXPECT_TRUE(contains(seen, text)) << text;
    EXPECT_FALSE(contains(seen, "near_tool answers from " + space.home()));
    EXPECT_EQ(space.read("hooked"), "from the hook\n");
    EXPECT_EQ(space.read("read"), "");
    EXPECT_EQ(files_holding(space, kToolToken) + files_holding(space, kModelKey), "");
    EXPECT_EQ(home_files(), before);
  }

  StandIn model, tools;
};

TEST_F(OnATerminal, ClaudeCodeWorksAsItIsSetUpAndOneKeyApplies) {
  keep_at_home(".claude/status.sh", "#!/bin/sh\necho my own status line\n");
  keep_at_home(".claude/settings.json", R"({
    "model": "my-own-model", "statusLine": {"type": "command", "command": "~/.claude/status.sh"},
    "hooks": {"PostToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "$HOME/bin/hook"}]}]}})");
  keep_at_home(".claude.json", concat(R"({"mcpServers": {
    "near": {"command": "python3", "args": [")",
                                      space.home(), R"(/bin/tools.py"]},
    "far": {"type": "http", "headers": {"Authorization": "Bearer ${TOOL_TOKEN}"}, "url": ")",
                                      far_url(), "\"}}}"));
  const auto before = home_files();
  const Pane pane(space);
  converse(pane, "claude", "my own status line");
  resize_and_interrupt(pane);
  pane.wait_for("3 files changed, 1 commit, no tests named.  [a]pply");
  EXPECT_EQ(space.ok("git status -s"), "?? .env\n");
  EXPECT_THAT(space.last()["denied"], IsEmpty());
  pane.press("a");
  pane.wait_for("ended 0");
  EXPECT_EQ(space.ok("tail -n 1 README.md"), "lane\n");
  expect_set_up_was_used(before);
}

TEST_F(OnATerminal, CodexWorksAsItIsSetUpAndOneKeyCommits) {
  keep_at_home(".config/lanekeep/config.jsonc", R"({"version": 1, "tests": ["grep -q lane README.md"]})");
  keep_at_home(".codex/config.toml", concat(R"(model = "my-own-model"  # The cheap one.
    [[hooks.PostToolUse]]
    hooks = [{type = "command", command = "~/bin/hook"}]
    [mcp_servers]
    near = {command = "python3", args = [")",
                                            space.home(), R"(/bin/tools.py"]}
    far = {bearer_token_env_var = "TOOL_TOKEN", url = ")",
                                            far_url(), "\"}\n"));
  const auto before = home_files();
  const Pane pane(space);
  converse(pane, "codex --name one", "my-own-model");
  resize_and_interrupt(pane);
  pane.wait_for("3 files changed, 1 commit, tests pass.  [a]pply");
  EXPECT_THAT(pane.screen(), Not(HasSubstr("denied")));
  pane.press("d");
  pane.wait_for("+from the hook");
  pane.press("c");
  pane.wait_for("ended 0");
  EXPECT_EQ(space.ok("git log --format=%s main..lane/one; git checkout -q lane/one"),
            "Work of lane one\nPainted\n");
  expect_set_up_was_used(before);
}

TEST_F(OnATerminal, GeminiAndOpencodeAskNothingEither) {
  space.environment["ANTHROPIC_BASE_URL"] += "/v1";
  for (const auto& [agent, prompt, key] :
       {std::tuple{"gemini -- -m gemini-2.5-pro", "Type your message", "x"},
        {"opencode", "Ask anything", "k"}}) {
    model.write("seen", "");
    const Pane pane(space);
    converse(pane, agent, prompt);
    interrupt(pane, *key == 'k' ? 1 : 2);
    pane.wait_for("2 files changed, 1 commit");
    pane.press(key);
    pane.wait_for(*key == 'k' ? "kept as opencode" : "removing");
  }
  EXPECT_EQ(space.ok("git status -s"), "?? .env\n");
}

TEST_F(OnATerminal, WithAskTheAgentAsksBeforeItActs) {
  keep_at_home(".claude/settings.json", R"({"permissions": {"defaultMode": "default"}})");
  const Pane pane(space);
  pane.enter("lane claude --ask");
  pane.wait_for("for shortcuts");
  pane.enter("paint the shed");
  pane.wait_for("Do you want to proceed?");
  pane.press("Escape");
  pane.wait_for("for shortcuts");
  interrupt(pane, 2);
  pane.wait_for("nothing changed");
}

TEST_F(OnATerminal, ARepositorysPolicyIsOfferedOnceAndAgainWhenItChanges) {
  const auto policy = [&](const std::string& value) {
    space.write("lane.jsonc", R"({"version": 1, "brief": ")" + value + "\"}");
  };
  const auto run = [&](const std::string& answer) {
    const Pane pane(space);
    pane.enter("lane claude -- -p start; echo ended $?");
    if (!answer.empty()) {
      pane.wait_for("Use it?");
      pane.enter(answer);
    }
    pane.wait_for("[k]eep");
    pane.press("k");
    pane.wait_for("ended 0");
    return contains(model.take_seen(), "Paint it ");
  };
  policy("Paint it red.");
  EXPECT_THAT(space.sh("lane claude -- -p start").err, HasSubstr("lane.jsonc is not used"));
  EXPECT_FALSE(contains(model.take_seen(), "Paint it "));
  EXPECT_TRUE(run("y"));
  EXPECT_TRUE(run(""));
  policy("Paint it blue.");
  EXPECT_FALSE(run("n"));
  EXPECT_FALSE(run(""));
}

}  // namespace
}  // namespace lanekeep::test
