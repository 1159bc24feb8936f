// The terminal, where a lane shares it with the rest of a pipeline.
#include "tests/guard/guarded.hpp"

namespace lanekeep::test {
namespace {

struct Wrapper {
  const char* name;
  const char* command;
};

class Pipeline : public ::testing::TestWithParam<Wrapper> {
 protected:
  Pipeline() {
    space.init_repo();
    user.wait_for("prompt> ");
  }

  // `line` runs `script` as "job". The script is a file, so that what is echoed cannot pass for its output.
  void start(const std::string& script, const std::string& line) {
    space.write("build/job", script);
    user.type(concat("job() { exec ", GetParam().command, " sh build/job; }; ", line, '\n'));
  }

  [[nodiscard]] bool shown_once(const std::string& text) const {
    return contains(user.screen(), text) && user.screen().find(text) == user.screen().rfind(text);
  }

  Workspace space;
  UserTerminal user{space.shell("PS1='prompt> ' TERM=xterm exec bash --norc --noediting -i")};
};

// With no lane at all, which shows that each promise is what a user is used to.
INSTANTIATE_TEST_SUITE_P(, Pipeline,
                         ::testing::Values(Wrapper{"bare", "env"}, Wrapper{"guard", "lane-guard --"},
                                           Wrapper{"lane", "lane run --allow-empty --"}),
                         [](const auto& test) { return test.param.name; });

TEST_P(Pipeline, APagerOnAPipeGetsItsKeys) {
  start("exec less", "seq 1000 1500 | job; echo status-$?");
  user.wait_for("1010");
  user.type("G");
  user.wait_for("1500");
  user.type("q");
  user.wait_for("status-0");
  EXPECT_FALSE(user.is_raw());
}

TEST_P(Pipeline, APickerBetweenTwoPipesGetsSingleKeys) {
  start(
      "read -r item; exec </dev/tty; stty raw -echo; echo ready >&2; key=$(head -c 1); stty sane; echo "
      "$item-$key",
      "echo one | job | tr a-z A-Z");
  user.wait_for("ready");
  user.type("k");
  user.wait_for("ONE-K");
}

TEST_P(Pipeline, ALineIsEchoedOnceAndAPasswordNever) {
  start("exec python3 -c " + shell_quote("import getpass\nt = open('/dev/tty')\nprint('name?', flush=True)\n"
                                         "print(t.readline().upper(), getpass.getpass().upper(), input())"),
        "echo piped | job");
  user.wait_for("name?");
  user.type("somebody\r");
  user.wait_for("Password:");
  user.type("hunter\r");
  user.wait_for("SOMEBODY");
  user.wait_for("HUNTER piped");
  EXPECT_TRUE(shown_once("somebody")) << user.screen();
  EXPECT_THAT(user.screen(), Not(HasSubstr("hunter")));
}

TEST_P(Pipeline, AProgramThatPollsItsStdinGetsLinesAndTheEnd) {
  start("exec python3 -c " + shell_quote("import os, select\nprint('ready', flush=True)\n"
                                         "while select.select([0], [], []) and (line := os.read(0, 99)):\n"
                                         "  print(line, flush=True)\nprint('end')"),
        "job | sed -u 's/^/</'");
  user.wait_for("<ready");
  user.type("first\rsecond\r\x04");
  user.wait_for("<b'first\\n'");
  user.wait_for("<b'second\\n'");
  user.wait_for("<end");
  EXPECT_TRUE(shown_once("first\r")) << user.screen();
}

TEST_P(Pipeline, AnotherProgramKeepsItsKeys) {
  // It is slow to read, so a lane that wanted the keys would have them first.
  space.write("build/other",
              "read -r _; exec 3<&0 </dev/tty; stty raw -echo; echo ready; sleep 0.5; keys=$(head -c 3)\n"
              "stty sane; echo got-$keys; touch build/done; cat <&3");
  for (const std::string before : {"", "true | "}) {
    start("echo up; until rm build/done 2>/dev/null; do sleep 0.02; done", before + "job | sh build/other");
    user.wait_for("ready");
    user.type("abc");
    user.wait_for("got-abc");
    user.wait_for("prompt> ");
  }
}

TEST_P(Pipeline, WhatIsTypedAheadIsLeftForTheShell) {
  start("echo ready; sleep 0.5", "true | job");
  user.wait_for("ready");
  user.type("echo ahead-$((6*7))\n");
  user.wait_for("ahead-42");
}

TEST_P(Pipeline, CtrlZStopsTheWholeJob) {
  // The reader itself says when it is ready: a shell that is stopped in the middle of a vfork never reports
  // it.
  start(
      R"sh(stty -icanon; exec python3 -c 'import os; os.write(2, b"ready\n"); os.write(1, os.read(0, 1))')sh",
      "job | tr a-z A-Z; echo");
  user.wait_for("ready");
  user.type("\x1a");
  user.wait_for("Stopped");
  user.wait_for("prompt> ");
  user.type("fg\n");
  user.wait_for("tr a-z");
  user.type("q\n");
  user.wait_for("Q");
}

}  // namespace
}  // namespace lanekeep::test
