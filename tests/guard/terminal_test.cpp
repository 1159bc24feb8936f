#include <fcntl.h>
#include <poll.h>
#include <pty.h>

#include "tests/guard/guarded.hpp"

namespace lanekeep::test {
namespace {

// The user's side of a terminal on which an interactive bash runs.
class Terminal : public InRepository {
 protected:
  void SetUp() override {
    InRepository::SetUp();
    int master = -1;
    int slave = -1;
    const winsize size{.ws_row = 24, .ws_col = 80};
    ASSERT_EQ(::openpty(&master, &slave, nullptr, nullptr, &size), 0);
    master_.reset(master);
    const UniqueFd owned(slave);
    ::fcntl(master, F_SETFD, FD_CLOEXEC);
    auto program = space.shell("PS1='prompt> ' TERM=dumb exec setsid --ctty bash --norc --noediting -i");
    program.new_session = false;
    program.streams = {slave, slave, slave};
    shell_.emplace(must(spawn(program)));
    ASSERT_TRUE(shows("prompt> "));
  }

  void type(std::string_view keys) { must(write_all(master_.get(), keys)); }

  // The script is a file, so that what is typed and echoed cannot pass for its output.
  void start(const std::string& script, const std::string& around = "lane-guard -- sh job") {
    space.write("job", script);
    type(around + "\n");
  }

  // Reads up to the end of `text`.
  ::testing::AssertionResult shows(std::string_view text) {
    std::array<char, 4096> buffer;
    for (pollfd readable{.fd = master_.get(), .events = POLLIN}; !contains(seen_, text);) {
      const auto count =
          ::poll(&readable, 1, 60'000) == 1 ? ::read(master_.get(), buffer.data(), buffer.size()) : 0;
      if (count <= 0) return ::testing::AssertionFailure() << "no '" << text << "' in: " << printable(seen_);
      seen_.append(buffer.data(), count);
    }
    seen_.erase(0, seen_.find(text) + text.size());
    return ::testing::AssertionSuccess();
  }

  [[nodiscard]] bool is_cooked() const {
    termios settings{};
    return ::tcgetattr(master_.get(), &settings) == 0 && (settings.c_lflag & ICANON) != 0;
  }

  std::optional<Child> shell_;
  UniqueFd master_;
  std::string seen_;
};
FOR_EACH_USER(Terminal);

TEST_P(Terminal, AFullScreenProgramGetsSingleKeysAndTheTerminalComesBack) {
  start("tty; stty raw -echo; echo ready; dd bs=1 count=2 2>/dev/null | od -An -tx1; echo by-name >/dev/tty");
  ASSERT_TRUE(shows("/dev/pts/0"));
  ASSERT_TRUE(shows("ready"));
  type("\x03q");
  EXPECT_TRUE(shows("03 71"));
  EXPECT_TRUE(shows("by-name"));
  EXPECT_TRUE(shows("prompt> "));
  EXPECT_TRUE(is_cooked());
}

TEST_P(Terminal, ResizeAndCtrlCReachTheCommand) {
  start("trap 'stty size' WINCH; trap 'exit 9' INT; stty size; while :; do sleep 0.02; done");
  ASSERT_TRUE(shows("24 80"));
  const winsize size{.ws_row = 50, .ws_col = 132};
  ::ioctl(master_.get(), TIOCSWINSZ, &size);
  EXPECT_TRUE(shows("50 132"));
  type("\x03");
  ASSERT_TRUE(shows("prompt> "));
  type("echo status-$?\n");
  EXPECT_TRUE(shows("status-9"));
}

TEST_P(Terminal, CtrlZGivesThePromptBackAndFgResumes) {
  start("echo ready; read -r line; echo got-$line");
  ASSERT_TRUE(shows("ready"));
  type("\x1a");
  ASSERT_TRUE(shows("Stopped"));
  ASSERT_TRUE(shows("prompt> "));
  EXPECT_TRUE(is_cooked());
  type("fg\n");
  ASSERT_TRUE(eventually([&] { return !is_cooked(); }));
  type("this\r");
  EXPECT_TRUE(shows("got-this"));
}

TEST_P(Terminal, AShellInTheLaneHasJobControl) {
  start("PS1='inner> ' exec bash --norc --noediting -i");
  ASSERT_TRUE(shows("inner> "));
  type("sh -c 'echo run$((1+1)); exec sleep 600'\r");
  ASSERT_TRUE(shows("run2"));
  type("\x1a");
  EXPECT_TRUE(shows("Stopped"));
  EXPECT_TRUE(shows("inner> "));
}

TEST_P(Terminal, APipelineAndABackgroundJobLeaveTheTerminalAlone) {
  start("echo ready >&2; read -r line; echo got-$line", "lane-guard -- sh job | tr a-z A-Z");
  ASSERT_TRUE(shows("ready"));
  EXPECT_TRUE(is_cooked());
  type("this\n");
  ASSERT_TRUE(shows("GOT-THIS"));
  ASSERT_TRUE(shows("prompt> "));
  start("echo behind", "lane-guard -- sh job & wait $!; echo status-$?");
  EXPECT_TRUE(shows("behind"));
  EXPECT_TRUE(shows("status-0"));
}

TEST_P(Terminal, NoKeystrokeIsPushed) {
  const auto push = python(
      "import fcntl, termios\nfor key in b'touch pushed\\n': fcntl.ioctl(0, termios.TIOCSTI, bytes([key]))");
  start(push + "; echo tried");
  ASSERT_TRUE(shows("not permitted"));
  ASSERT_TRUE(shows("prompt> "));
  type("echo settled-$((1+1))\n");
  ASSERT_TRUE(shows("settled-2"));
  EXPECT_FALSE(space.exists("pushed"));
  if (GetParam() != User::kRoot && read_file("/proc/sys/dev/tty/legacy_tiocsti").value_or("") == "0\n")
    return;
  start(push, "sh job");
  EXPECT_TRUE(eventually([&] { return space.exists("pushed"); })) << "the control failed";
}

}  // namespace
}  // namespace lanekeep::test
