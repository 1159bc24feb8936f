// `lane run` relays streams, signals and the terminal as if it were not there.
#include <poll.h>

#include <csignal>

#include "tests/support/lane_space.hpp"

namespace lanekeep::test {
namespace {

constexpr const char* kLane = "lane run --allow-empty -- ";

TEST(Streams, AnyBytesPassUnchangedAndApart) {
  const LaneSpace space;
  std::string bytes;
  for (int i = 0; i < 3'000'000; ++i) bytes += static_cast<char>(i * 31 + i / 256);
  const auto run = space.sh(concat(kLane, "sh -c 'cat; echo aside >&2'"), bytes);
  EXPECT_TRUE(run.out == bytes);
  EXPECT_THAT(run.err, HasSubstr("\naside\n"));
}

TEST(Streams, OutputAndErrorsKeepTheirOrderInOneFile) {
  const LaneSpace space;
  const auto out = space.ok(
      concat(kLane, "sh -c 'for i in $(seq 200); do echo $i; echo $i >&2; done' 2>&1 | grep '^[0-9]'"));
  EXPECT_EQ(out, space.ok("seq 200 | sed p"));
}

TEST(Streams, ClosureCrossesBothWays) {
  const LaneSpace space;
  EXPECT_EQ(space.ok(concat("{ ", kLane, "yes || echo $? >../status; } | head -n 1; cat ../status")),
            "y\n141\n");
  // The reader sees the end while the command still runs, and only then lets it finish.
  space.ok(concat(kLane, "sh -c 'exec >&-; until [ -e go ]; do sleep 0.02; done' | { cat; touch go; }"));
  EXPECT_THAT(space.sh(concat(kLane, "true <&- >&-")), Exits(0));
}

TEST(Streams, AReaderThatStallsHoldsUpNoSignal) {
  const LaneSpace space;
  auto unread = must(make_pipe());
  auto program =
      space.shell(concat("exec ", kLane, "sh -c 'trap \"touch told; exit 7\" TERM; yes & wait' 2>/dev/null"));
  program.streams = {-1, unread.write.get(), 2};
  auto lane = must(spawn(program));
  pollfd room{unread.write.get(), POLLOUT, 0};
  wait_until([&] { return ::poll(&room, 1, 0) == 0; });
  lane.signal(SIGTERM);
  wait_until([&] { return space.exists("told"); });
  unread.read.reset();
  EXPECT_EQ(must(lane.wait()), 7);
}

TEST(Streams, TheThirdSignalKillsACommandThatIgnoresIt) {
  const LaneSpace space;
  UserTerminal user(space.shell(concat(
      "exec ", kLane, "sh -c 'trap \"echo heard\" INT; echo up; while :; do sleep 0.05; done' </dev/null")));
  user.wait_for("up\r");
  for (int i = 0; i < 2; ++i) {
    user.type("\x03");
    user.wait_for("heard");
  }
  user.type("\x03");
  EXPECT_EQ(user.finish(), 137);
}

TEST(Terminal, AFullScreenProgramGetsRawKeysAndTheSize) {
  const LaneSpace space;
  space.write("build/screen.py", R"(
import os, signal, tty
tty.setraw(0)
signal.signal(signal.SIGWINCH, lambda *_: os.write(1, str(os.get_terminal_size()).encode()))
print(os.get_terminal_size(), os.ttyname(0), flush=True)
print("key", os.read(0, 1)))");
  UserTerminal user(space.shell(concat(kLane, "python3 build/screen.py; echo status $?; read _")));
  user.wait_for("columns=80, lines=24) /dev/pts/");
  user.resize(50, 132);
  user.wait_for("columns=132, lines=50");
  user.type("\x03");
  user.wait_for("key b'\\x03'");
  user.wait_for("status 0");
  EXPECT_FALSE(user.is_raw());
}

TEST(Terminal, CtrlZStopsTheJobAndFgResumesIt) {
  LaneSpace space;
  space.environment["PS1"] = "shell> ";
  UserTerminal user(space.shell("exec bash --norc --noediting -i"));
  user.type(concat(kLane, "sh -c 'echo up $((6*7)); read line; echo \"got $line\"'\n"));
  user.wait_for("up 42");
  user.type("\x1a");
  user.wait_for("Stopped");
  user.wait_for("shell> ");
  EXPECT_FALSE(user.is_raw());
  user.type("fg\n");
  wait_until([&] { return user.is_raw(); });
  user.type("more\r");
  user.wait_for("got more");
  user.wait_for("PASS");
}

TEST(Terminal, ABackgroundLaneLeavesTheKeyboardAlone) {
  const LaneSpace space;
  UserTerminal user(space.shell("exec bash --norc --noediting -i"));
  user.type(concat(kLane, "sh -c 'echo up $((6*7)); until [ -e go ]; do sleep 0.02; done' &\n"));
  user.wait_for("up 42");
  user.type("touch go; wait $!; echo status $?\n");
  user.wait_for("status 0");
}

TEST(Terminal, InAPipelineTheTerminalStaysCooked) {
  const LaneSpace space;
  UserTerminal user(
      space.shell(concat(kLane, "sh -c 'test -t 0 && test ! -t 1 && echo up && cat' | sed -u 's/^/<</'")));
  user.wait_for("<<up");
  EXPECT_FALSE(user.is_raw());
  user.type("a line\n\x04");
  user.wait_for("<<a line");
  EXPECT_EQ(user.finish(), 0);
}

TEST(Terminal, ColourUnlessNoColor) {
  const LaneSpace space;
  for (const std::string setting : {"", "NO_COLOR=1 "}) {
    UserTerminal user(space.shell(setting + kLane + "true"));
    EXPECT_EQ(user.finish(), 0);
    EXPECT_EQ(contains(user.screen(), "\x1b["), setting.empty()) << user.screen();
  }
}

}  // namespace
}  // namespace lanekeep::test
