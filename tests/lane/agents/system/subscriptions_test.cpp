// The real agents sign in, to a scripted server that stands for their makers' services.
#include "tests/lane/agents/support/agent_space.hpp"

namespace lanekeep::test {
namespace {

class Subscription : public AgentSpace {
 protected:
  Subscription() : services(space, "subscriptions") {
    const auto authority = space.root() + "/subscriptions/ca.pem";
    space.environment.insert({{"HTTPS_PROXY", "http://127.0.0.1:" + space.environment["PROXY"]},
                              {"SSL_CERT_FILE", authority},
                              {"NODE_EXTRA_CA_CERTS", authority}});
    services.write("lifetime", "3600");
    services.write("command", "(env; cat ~/.codex/auth.json) >found");
  }

  [[nodiscard]] std::size_t issued() const {
    return split(space.read("../subscriptions/issued"), '\n').size();
  }

  StandIn services;
  const std::string codex = "lane codex -- exec -m scripted start";
  const std::string log_in = "lane login codex -- --device-auth";
};

TEST_F(Subscription, CodexWorksOnPlaceholdersAndTheOperatorsOwnSignInIsLeftAlone) {
  keep_at_home(".codex/auth.json", R"({"tokens": {"refresh_token": "made-up-of-the-operator"}})");
  EXPECT_THAT(space.sh(codex).err, HasSubstr("run `lane login codex` once"));
  space.ok(log_in);
  const auto ran = space.sh(codex);
  ASSERT_THAT(ran, Exits(0));
  EXPECT_THAT(ran.err, HasSubstr("on your subscription"));
  const auto seen = to_lower(services.take_seen());
  EXPECT_THAT(seen, HasSubstr("post /backend-api/codex/responses"));
  EXPECT_THAT(seen, HasSubstr("chatgpt-account-id: made-up-account"));
  EXPECT_FALSE(contains(seen, "made-up-of-the-operator"));
  EXPECT_THAT(space.ok("lane apply last; cat found"), HasSubstr("OPENAI_API_KEY=lanekeep-placeholder"));
  const auto stored = space.state() + "/sign-ins/codex";
  EXPECT_EQ(files_holding(space, "made-up-access") + files_holding(space, "made-up-refresh"),
            concat(stored, '\n', stored, '\n'));
  EXPECT_EQ(space.ok("stat -c %a " + stored), "600\n");
  EXPECT_THAT(space.read(space.home() + "/.codex/auth.json"), HasSubstr("made-up-of-the-operator"));
  EXPECT_THAT(space.sh("lane login codex --forget; " + codex).err, HasSubstr("run `lane login codex` once"));
}

TEST_F(Subscription, ParallelLanesRenewItOnce) {
  services.write("lifetime", "1");
  space.ok(log_in);
  services.write("lifetime", "3600");
  space.ok(concat("for n in 1 2 3; do ", codex,
                  " & lanes=\"$lanes $!\"; done; for l in $lanes; do wait $l; done"));
  EXPECT_EQ(issued(), 2);
}

TEST_F(Subscription, ALapsedSignInSaysHowToMendIt) {
  services.write("lifetime", "0");
  space.ok(log_in + "; cp ../state/sign-ins/codex ../old; " + log_in + "; cp ../old ../state/sign-ins/codex");
  const auto ran =
      space.sh("lane codex -- exec -c model_providers.lane.stream_max_retries=0 -m scripted start");
  EXPECT_THAT(ran.err, HasSubstr("the operator must run `lane login codex` again"));
  EXPECT_THAT(ran, Not(Exits(0)));
}

TEST_F(Subscription, ClaudeSignsInOnceInALaneAndOnlyThatServesTheNext) {
  {
    const Pane pane(space);
    pane.enter("lane claude");
    pane.wait_for("bypass permissions");
    pane.enter("/login");
    pane.wait_for("Select login method");
    pane.press("Enter");
    pane.wait_for("Paste code here");
    pane.tmux("send-keys -l code#state");
    pane.tmux("run-shell 'sleep 0.3' \\; send-keys Enter");
    pane.wait_for("Login successful");
    pane.press("Enter");
    services.write("command", "touch ~/left $CLAUDE_SECURESTORAGE_CONFIG_DIR/left");
    pane.wait_for("bypass permissions");
    pane.enter("start");
    pane.wait_for("The scripted work is done.");
    pane.enter("/exit");
    pane.wait_for("nothing changed");
  }
  services.write("command", "ls -A ~/left $CLAUDE_SECURESTORAGE_CONFIG_DIR >found");
  services.write("calls",
                 R"({"WebFetch": {"url": "https://pages.example.org/page", "prompt": "What is it?"}})");
  const auto ran = space.sh("lane claude --allow-net pages.example.org --purpose docs -- -p start");
  ASSERT_THAT(ran, Exits(0));
  EXPECT_TRUE(contains(services.take_seen(), "The page says marmalade."));
  EXPECT_EQ(issued(), 1);
  EXPECT_THAT(space.ok("lane apply last; cat found"),
              AllOf(HasSubstr(".credentials.json"), Not(HasSubstr("left"))));
  EXPECT_THAT(ran.err, HasSubstr("the lane can read your Claude sign-in"));
  EXPECT_THAT(ran.err, HasSubstr("so it refuses no web tool"));
  EXPECT_FALSE(space.exists(space.home() + "/.claude"));
  EXPECT_THAT(space.sh("lane login claude --forget; lane claude -- -p start").err, HasSubstr("type /login"));
}

}  // namespace
}  // namespace lanekeep::test
