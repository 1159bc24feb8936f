// Turns, their checkpoints, rewinding and budgets. The agent is a script that asks the model with curl.
#include "common/sys/quote.hpp"
#include "tests/lane/agents/support/stand_in.hpp"
#include "tests/support/lane_space.hpp"

namespace lanekeep::test {
namespace {

constexpr const char* kAsking = R"(
  call() { curl -fsS "$ANTHROPIC_BASE_URL/v1/messages" -H "x-api-key: $ANTHROPIC_API_KEY" -o /dev/null \
    -d "{\"model\": \"m\", \"messages\": [{\"role\": \"user\", \"content\": \"a private thought\"}]$1}"; }
  ask() { call ', "tools": [{"name": "x", "input_schema": {}}]'; }
)";
constexpr const char* kThreeTurns = R"(
  echo 0 >early
  ask; echo 1 >>README.md; mkdir new; ln -s ../README.md new/link; call
  ask
  ask; echo 3 >>README.md; mv src/main.c moved.c; rmdir src; rm early; printf '\0' >unowned; chmod +x unowned
)";

class Turns : public ::testing::TestWithParam<std::string> {
 protected:
  Turns() : model(space, "model") {
    model.write("command", "");
    space.environment.insert({{"ANTHROPIC_API_KEY", kModelKey},
                              {"ANTHROPIC_BASE_URL", "http://127.0.0.1:" + space.environment["MODEL"]}});
  }

  Captured agent(const std::string& command, const std::string& script) {
    return space.sh(concat("lane ", command, " --agent claude --refusals note -- sh -ec ",
                           shell_quote(kAsking + script)));
  }
  Captured run(const std::string& script, const std::string& flags = "") {
    return agent(concat("run --name a ", GetParam(), ' ', flags), script);
  }
  [[nodiscard]] std::string timeline(const std::string& query) const {
    return space.ok(concat("lane timeline a --json | jq -c '[.turns[] | ", query, "]'"));
  }
  [[nodiscard]] std::string changed() const {
    return space.ok("lane diff a --json | jq -c '[.changes[].path]'");
  }

  LaneSpace space;
  StandIn model;
};
INSTANTIATE_TEST_SUITE_P(, Turns, ::testing::Values("", "--copy", "--worktree"), [](const auto& flag) {
  return flag.param.empty() ? "InPlace" : flag.param.substr(2);
});

TEST_P(Turns, EachHasItsFilesItsPatchAndItsTokensButNoPrompt) {
  space.ok("git clone -q . ../clone");
  ASSERT_THAT(run(kThreeTurns), Exits(0));
  EXPECT_EQ(timeline("[.n, [.changes[].path], .usage.input_tokens]"),
            R"([[0,["early"],0],[1,["README.md","new/link"],2],[2,[],1],)"
            R"([3,["README.md","early","moved.c","src/main.c","unowned"],1]])"
            "\n");
  space.ok(R"(for n in 0 1 3; do lane diff a --turn $n | git -C ../clone apply; done
              diff -r --no-dereference -x .git ../clone $(lane path a); test -x ../clone/unowned)");
  EXPECT_THAT(space.sh("lane diff a --turn 4").err, HasSubstr("no checkpoint of turn 4"));
  EXPECT_EQ(files_holding(space, "'private thought\",'") + files_holding(space, "'scripted work'"), "");
}

TEST_P(Turns, ARewindJudgesAgainAndCanBeTakenBack) {
  ASSERT_THAT(run(kThreeTurns, "--own README.md --own early --own new"), Exits(1));
  const auto patch = space.ok("lane diff a");
  EXPECT_THAT(space.sh("lane rewind a --to 1"), Exits(0));
  EXPECT_EQ(changed(), "[\"README.md\",\"early\",\"new/link\"]\n");
  EXPECT_EQ(space.ok("cd $(lane path a); tail -n 1 README.md; ls . src"),
            "1\n.:\nREADME.md\nearly\nnew\nsrc\n\nsrc:\nmain.c\n");
  EXPECT_THAT(space.sh("lane rewind a --to 3"), Exits(1));
  EXPECT_EQ(space.ok("lane diff a"), patch);
  space.ok("lane rewind a --to 0; lane log a --verify; lane commit a -m Early");
  EXPECT_EQ(space.ok("git show --format= --name-only $(git rev-parse -q --verify lane/a || echo HEAD)"),
            "early\n");
  EXPECT_THAT(space.sh("lane rewind a --to 1").err, HasSubstr("has landed"));
}

TEST_P(Turns, AFollowUpCountsOnAndNothingIsLostToARewind) {
  ASSERT_THAT(run("ask; echo 1 >one; ask; echo 2 >two"), Exits(0));
  space.ok("lane rewind a --to 1");
  ASSERT_THAT(agent("resume a", "echo 3 >three; ask; echo 4 >one"), Exits(0));
  EXPECT_EQ(timeline("[.changes[].path]"), R"([[],["one"],["two"],["three"],["one"]])"
                                           "\n");
  space.ok("lane rewind a --to 2");
  EXPECT_EQ(changed(), "[\"one\",\"two\"]\n");

  const auto refused = space.sh("echo mine >>$(lane path a)/two; lane rewind a --to 1");
  EXPECT_THAT(refused.err, HasSubstr("newer work at two"));
  EXPECT_EQ(space.ok("lane resume a --adopt -- true; lane rewind a --to 1; lane rewind a --to 5; cat $(lane "
                     "path a)/two"),
            "2\nmine\n");
}

TEST_P(Turns, ARewindLeavesTheOperatorsOtherWorkAndUndoStillWorks) {
  ASSERT_THAT(run("ask; echo 1 >one; ask; echo 2 >>README.md"), Exits(0));
  space.ok("echo mine >notes; lane rewind a --to 1");
  EXPECT_EQ(changed(), "[\"one\"]\n");
  EXPECT_EQ(space.ok("lane undo a >&2; git status -s"), "?? notes\n");
}

TEST_P(Turns, PastItsBudgetTheModelIsCutOffAndTheWorkIsKept) {
  const auto* script = "for n in 1 2 3 4; do ask || break; echo $n >>count; done";
  const auto ran = run(script, "--max-tokens 4");
  EXPECT_THAT(ran, Exits(0));
  EXPECT_THAT(ran.err, HasSubstr("it has used 4 tokens of 4"));
  EXPECT_EQ(space.ok("cat $(lane path a)/count"), "1\n2\n");
  EXPECT_THAT(space.ok("lane report a"), ::testing::ContainsRegex("Needs attention\n.*cut off"));
  ASSERT_THAT(agent("resume a --allow-web-tools", script), Exits(0));
  EXPECT_EQ(timeline(".usage.output_tokens"), "[0,1,1,1,1,1,1]\n");
}

TEST(Budget, ThatCannotBeKeptStopsTheStart) {
  const LaneSpace space;
  EXPECT_THAT(space.sh("lane run --max-tokens 9 -- touch ran").err,
              HasSubstr("does not see this lane's model"));
  EXPECT_THAT(space.sh("lane run --max-tokens 5k -- touch ran").err, HasSubstr("needs a whole number"));
  EXPECT_FALSE(space.exists("ran"));
}

}  // namespace
}  // namespace lanekeep::test
