// The operator's answer at the terminal, from the lane's question to the command's output.
#include "tests/support/terminal.hpp"
#include "tests/support/workspace.hpp"

namespace lanekeep::test {
namespace {

class AtTheTerminal : public ::testing::Test {
 protected:
  AtTheTerminal() {
    space.init_repo();
    space.environment["SECRET"] = "made-up-0123456789";
    space.write("../policy.json",
                R"({"secrets": [{"name": "TOKEN", "from": "env:SECRET", "commands": ["expr * + 1"]}]})");
    space.ok("lane approve plan ../policy.json");
  }

  [[nodiscard]] UserTerminal run(const std::string& script, const std::string& name = "asking") const {
    space.write("../script", script);
    return UserTerminal(
        space.shell("exec lane run --name " + name +
                    R"sh( --allow-empty --policy ../policy.json -- sh -c "$(cat ../script)")sh"));
  }

  static void await_question(UserTerminal& terminal, const std::string& command) {
    terminal.wait_for("the lane asks to run `" + command);
    terminal.wait_for("or no:");
  }

  Workspace space;
};

TEST_F(AtTheTerminal, TheOperatorSaysOnceNoOrForTheLane) {
  auto terminal = run(R"sh(for n in 10 20 30 40 50; do echo "got $(lane-exec expr $n + 1 || echo no)."; done
                           read -r line; echo "typed $line.")sh");
  for (const auto& [number, answer, output] : {std::array{"10", "once", "got 11."},
                                               {"20", "no", "got no."},
                                               {"30", "", "got no."},
                                               {"40", "lane", "got 41."}}) {
    await_question(terminal, concat("expr ", number));
    terminal.type(concat(answer, '\r'));
    terminal.wait_for(output);
  }
  terminal.wait_for("got 51.");
  // The lane has its terminal back, and was given none of the answers.
  EXPECT_TRUE(terminal.is_raw());
  terminal.type("this\r");
  terminal.wait_for("typed this.");
  EXPECT_EQ(terminal.finish(), 0);
  EXPECT_EQ(space.ok("lane log asking --json | jq -j 'select(.type == \"key_use\") | .command[1]'"),
            "104050");
}

TEST_F(AtTheTerminal, TheAnswerCanComeFromAnotherOne) {
  auto terminal = run("lane-exec expr 10 + 1 >out; lane-exec expr 20 + 1 >>out");
  await_question(terminal, "expr 10");
  space.ok("lane approve runtime asking:1 --for-lane");
  EXPECT_EQ(terminal.finish(), 0);
  EXPECT_EQ(space.read("out"), "11\n21\n");
}

TEST_F(AtTheTerminal, ALaneCannotAnswerForItself) {
  space.environment["STATE"] = space.home() + "/.local/state/lanekeep";
  auto terminal = run(R"sh(lane-exec expr 10 + 1 >out & until [ -e asked ]; do sleep 0.05; done
                           echo once >/dev/tty; LANEKEEP_HOME=$STATE lane approve runtime asking:1 2>said
                           touch tried; wait)sh");
  await_question(terminal, "expr 10");
  space.ok("touch asked");
  wait_until([&] { return space.exists("tried"); });
  EXPECT_THAT(space.read("said"), StartsWith("lane: "));  // The real program ran, and failed.
  terminal.type("no\r");
  EXPECT_EQ(terminal.finish(), 0);
  EXPECT_EQ(space.read("out"), "");
}

TEST_F(AtTheTerminal, AnAnswerIsNotTakenForAQuestionThatJustReplacedAnother) {
  // Only a hasty answer is set aside, so a round that a busy machine has slowed is played again.
  for (int round = 0; round < 10; ++round) {
    const auto name = concat("round", round);
    auto terminal = run(concat("lane-exec expr 10 + 1 & until [ -e ", name, " ]; do sleep 0.05; done\n",
                               "kill $!; lane-exec expr 20 + 1 >out"),
                        name);
    await_question(terminal, "expr 10");
    const auto before = std::chrono::steady_clock::now();
    space.ok("touch " + name);
    await_question(terminal, "expr 20");
    terminal.type("once\r");
    if (std::chrono::steady_clock::now() - before > std::chrono::seconds(1)) {
      space.sh("lane stop " + name);
      terminal.finish();
      continue;
    }
    terminal.wait_for("that answer is not used");
    space.ok(concat("lane approve runtime ", name, ":2 --deny"));
    EXPECT_EQ(terminal.finish(), 126);
    return;
  }
  FAIL() << "no answer was typed within a second of its question";
}

TEST_F(AtTheTerminal, CtrlCDuringTheQuestionRunsNothing) {
  auto terminal = run("exec lane-exec expr 10 + 1 >out");
  await_question(terminal, "expr 10");
  terminal.type("\x03");
  EXPECT_EQ(terminal.finish(), 130);
  EXPECT_EQ(space.read("out"), "");
}

}  // namespace
}  // namespace lanekeep::test
