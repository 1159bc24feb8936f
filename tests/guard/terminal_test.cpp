#include "tests/guard/guarded.hpp"

namespace lanekeep::test {
namespace {

// The user's side of a terminal on which an interactive bash runs.
class Terminal : public InRepository {
 protected:
  Terminal() { user.wait_for("prompt> "); }

  // The script is a file, so that what is typed and echoed cannot pass for its output.
  void start(const std::string& script, const std::string& around = "lane-guard -- sh job") {
    space.write("job", script);
    user.type(around + "\n");
  }

  UserTerminal user{space.shell("PS1='prompt> ' TERM=dumb exec bash --norc --noediting -i")};
};
FOR_EACH_USER(Terminal);

TEST_P(Terminal, AFullScreenProgramGetsSingleKeysAndTheTerminalComesBack) {
  start("tty; stty raw -echo; echo ready; dd bs=1 count=2 2>/dev/null | od -An -tx1; echo by-name >/dev/tty");
  user.wait_for("/dev/pts/0");
  user.wait_for("ready");
  user.type("\x03q");
  user.wait_for("03 71");
  user.wait_for("by-name");
  user.wait_for("prompt> ");
  EXPECT_FALSE(user.is_raw());
}

TEST_P(Terminal, ResizeAndCtrlCReachTheCommand) {
  start("trap 'stty size' WINCH; trap 'exit 9' INT; stty size; while :; do sleep 0.02; done");
  user.wait_for("24 80");
  user.resize(50, 132);
  user.wait_for("50 132");
  user.type("\x03");
  user.wait_for("prompt> ");
  user.type("echo status-$?\n");
  user.wait_for("status-9");
}

TEST_P(Terminal, CtrlZGivesThePromptBackAndFgResumes) {
  start("echo ready; read -r line; echo got-$line");
  user.wait_for("ready");
  user.type("\x1a");
  user.wait_for("Stopped");
  user.wait_for("prompt> ");
  EXPECT_FALSE(user.is_raw());
  user.type("fg\n");
  wait_until([&] { return user.is_raw(); });
  user.type("this\r");
  user.wait_for("got-this");
}

TEST_P(Terminal, AShellInTheLaneHasJobControl) {
  start("PS1='inner> ' exec bash --norc --noediting -i");
  user.wait_for("inner> ");
  user.type("sh -c 'echo run$((1+1)); exec sleep 600'\r");
  user.wait_for("run2");
  user.type("\x1a");
  user.wait_for("Stopped");
  user.wait_for("inner> ");
}

TEST_P(Terminal, ABackgroundJobLeavesTheTerminalAlone) {
  start("echo behind", "lane-guard -- sh job & wait $!; echo status-$?");
  user.wait_for("behind");
  user.wait_for("status-0");
}

TEST_P(Terminal, NoKeystrokeIsPushed) {
  const auto push = python(
      "import fcntl, termios\nfor key in b'touch pushed\\n': fcntl.ioctl(0, termios.TIOCSTI, bytes([key]))");
  start(push + "; echo tried");
  user.wait_for("not permitted");
  user.wait_for("prompt> ");
  user.type("echo settled-$((1+1))\n");
  user.wait_for("settled-2");
  EXPECT_FALSE(space.exists("pushed"));
  if (GetParam() != User::kRoot && read_file("/proc/sys/dev/tty/legacy_tiocsti").value_or("") == "0\n")
    return;
  start(push, "sh job");
  wait_until([&] { return space.exists("pushed"); });  // The control.
}

}  // namespace
}  // namespace lanekeep::test
