// The library, as a lane's supervisor uses it.
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <csignal>

#include "common/wire/lane_card.hpp"
#include "guard/guard.hpp"
#include "tests/guard/guarded.hpp"

namespace lanekeep::test {
namespace {

class Launch : public ::testing::Test {
 protected:
  Launch() {
    space.init_repo();
    space.ok("mkdir ../kept ../kit");
  }

  std::unique_ptr<guard::Guarded> launch(const std::string& script) {
    request.command = {"sh", "-ec", script};
    return must(guard::launch(request));
  }

  wire::Outcome run(const std::string& script) {
    const auto lane = launch(script);
    must(lane->start());
    return must(lane->next()).value_or(wire::Outcome{.status = -1});
  }

  Workspace space;
  guard::Request request{.environment = space.environment, .worktree = space.repo(), .streams = {-1, -1, 2}};
};

TEST_F(Launch, NothingRunsBeforeStart) {
  EXPECT_FALSE(launch("touch ran")->contract().empty());
  EXPECT_FALSE(space.exists("ran"));
  EXPECT_EQ(run("touch ran").status, 0);
  EXPECT_TRUE(space.exists("ran"));
}

TEST_F(Launch, TheOutcomeSaysHowItEnded) {
  EXPECT_EQ(run("exit 143").ending, wire::Ending::kExited);
  EXPECT_EQ(run("kill $$").ending, wire::Ending::kSignaled);
  request.command = {"no-such-program"};
  const auto lane = must(guard::launch(request));
  must(lane->start());
  EXPECT_EQ(must(lane->next()).value_or(wire::Outcome{}).ending, wire::Ending::kNotStarted);
}

TEST_F(Launch, AStoppedCommandIsReportedAndResumed) {
  const auto lane = launch("kill -TSTP $$; exit 4");
  must(lane->start());
  EXPECT_FALSE(must(lane->next()));
  lane->signal(SIGCONT, guard::Guarded::Reach::kCommand);
  EXPECT_EQ(must(lane->next()).value_or(wire::Outcome{}).status, 4);
}

TEST_F(Launch, ClosingTheTerminalHangsUp) {
  request.terminal = wire::Terminal{};
  const auto lane = launch("touch ready; exec sleep 600");
  auto master = lane->take_terminal();
  must(lane->start());
  wait_until([&] { return space.exists("ready"); });
  master.reset();
  EXPECT_EQ(must(lane->next()).value_or(wire::Outcome{}).status, 128 + SIGHUP);
}

TEST_F(Launch, ListenersAreOnTheLanesLoopback) {
  request.ports = {3128, 3129};
  const auto lane = launch("bash -c 'echo hello >/dev/tcp/127.0.0.1/3129'");
  const auto listeners = lane->take_listeners();
  must(lane->start());
  ASSERT_EQ(must(lane->next()).value_or(wire::Outcome{.status = -1}).status, 0);
  EXPECT_EQ(must(read_all(UniqueFd(::accept(listeners.at(1).get(), nullptr, nullptr)).get())), "hello\n");
}

TEST_F(Launch, BindsAreReadOnlyAndTheirSocketsWork) {
  space.ok(
      "mkdir ../kit/bin; printf '#!/bin/sh\\necho stand-in\\n' >../kit/bin/git; chmod +x ../kit/bin/git");
  const UniqueFd inbox(::socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  (space.root() + "/kit/inbox").copy(address.sun_path, sizeof address.sun_path - 1);
  ASSERT_EQ(::bind(inbox.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
  request.binds = {{space.root() + "/kit", wire::kToolsFolder},
                   {space.root() + "/kit/bin/git", "/usr/bin/git"}};
  request.path_first = {"/lane/kit/bin"};
  const auto send = python(
      "import socket; socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto(b'x', '/lane/kit/inbox')");
  EXPECT_EQ(run(R"sh(test "$(/usr/bin/git)" = stand-in; test ! -w /lane/kit
                     test "$(env -i bash -lc 'command -v git')" = /lane/kit/bin/git; )sh" +
                send + "; lane-guard --profile locked -- " + send)
                .status,
            0);
  std::array<char, 1> byte{};
  for (int sender = 0; sender < 2; ++sender) EXPECT_EQ(::read(inbox.get(), byte.data(), byte.size()), 1);
}

TEST_F(Launch, AKeptHomeLastsAndItsSymlinksAreNotFollowed) {
  space.write(space.home() + "/.tool-versions", "");
  space.write(space.home() + "/.asdf/shims/tool", "");
  request.environment["PATH"] += ":" + space.home() + "/.asdf/shims";
  request.home = space.root() + "/kept";
  ASSERT_EQ(
      run("test -e ~/.tool-versions; echo x >~/note; ln -sf " + space.repo() + "/planted ~/.tool-versions")
          .status,
      0);
  EXPECT_EQ(run("test -s ~/note").status, 0);
  EXPECT_FALSE(space.exists("planted"));
}

TEST_F(Launch, AKeptHomeCountsTowardsTheDiskLimit) {
  request.home = space.root() + "/kept";
  request.boundary.limits.disk = 1 << 20;
  EXPECT_EQ(run("head -c 2M /dev/zero >~/large; sleep 600").ending, wire::Ending::kDiskLimit);
}

TEST_F(Launch, AWorkTreeInsideTheStateFolderIsAllThatIsSeenOfIt) {
  request.unseen = {space.root()};
  EXPECT_EQ(run("touch new; git status -s; test ! -e ../kept").status, 0);
}

TEST_F(Launch, TheCallersVariablesCannotBeReadFromProc) {
  // /proc shows the variables that a program started with, so the caller here is a program of its own.
  const auto* search =
      "cat /proc/[0-9]*/environ /proc/[0-9]*/task/*/environ 2>/dev/null | grep -aq 'DROPPED=[c]anary'";
  const auto without = concat("exec env -u DROPPED sh -c ", shell_quote(search));
  for (const char* flags : {"", "--profile compat"}) {
    EXPECT_THAT(space.sh("DROPPED=canary " + guarded(without, flags)), Exits(1));
    EXPECT_THAT(space.sh(guarded("head -c 0 /proc/1/maps && head -c 0 /proc/1/mem", flags)), Exits(1));
  }
  EXPECT_THAT(space.sh("DROPPED=canary " + guarded(search)), Exits(0));
}

}  // namespace
}  // namespace lanekeep::test
