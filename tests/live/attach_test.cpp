// Detaching, attaching and waiting. Where the screen matters, tmux is the operator's terminal.
#include <csignal>

#include "tests/live/live_space.hpp"

namespace lanekeep::test {
namespace {

using Attach = LiveForEachUser;
FOR_EACH_USER(Attach);

constexpr const char* kEchoLoop =
    "sh -c 'echo ready; while read -r line; do [ $line = end ] && break; echo got-$line; done; echo more "
    ">>README.md; exit 7'";

TEST_P(Attach, ADetachedLaneRunsOnInEveryWorkspaceAndWaitGivesItsVerdict) {
  for (const std::string place : {"--copy", "--worktree", ""}) {
    // The substitution ends only when no process holds its pipe.
    EXPECT_EQ(space.ok(concat("said=$(lane run --detach --name one ", place,
                              " -- sh -c 'until [ -e ~/done ]; do sleep 0.05; done; exit 7' 2>&1 3>&1); echo "
                              "\"$said\" | tail -1")),
              "one\n");
    EXPECT_EQ(space.entry().at("detached"), true);
    EXPECT_THAT(space.inside("echo more >>README.md"), Exits(0));
    const auto waited = space.finish();
    EXPECT_THAT(waited, Exits(7)) << place;
    EXPECT_THAT(waited.err, HasSubstr("README.md"));
    EXPECT_EQ(space.json("lane wait one --json").at("exit"), 7);
    EXPECT_THAT(space.sh("lane attach one"), Exits(7));
    EXPECT_FALSE(space.exists(space.state() + "/lanes/one/control"));
    space.ok("lane discard one --force");
  }
}

TEST_P(Attach, WhatKeepsALaneFromStartingIsSaidBeforeItDetaches) {
  EXPECT_THAT(space.sh("lane run --detach --copy -- no-such-program"), Exits(127));
  space.detach();
  EXPECT_EQ(space.json("lane run --detach --json -- true").at("conflicting_lane_id"), "one");
  EXPECT_EQ(space.json("lane run --detach --json --copy --name two -- true").at("lane"), "two");
  EXPECT_THAT(space.sh("lane wait two"), Exits(2));
  EXPECT_THAT(space.sh("lane attach one").err, HasSubstr("needs a terminal"));
}

TEST_P(Attach, KeysLeaveALaneAndAttachEndsWithItsVerdict) {
  UserTerminal first(space.shell(concat("exec lane run --name one -- ", kEchoLoop)));
  first.wait_for("ready");
  first.type("early\n");
  first.wait_for("got-early");
  first.type(
      "\x1d"
      "d");
  first.wait_for("lane attach one");
  EXPECT_FALSE(first.is_raw());
  EXPECT_EQ(first.finish(), 0);

  UserTerminal second(space.shell("exec lane attach one"));
  second.wait_for("got-early");
  UserTerminal third(space.shell("exec lane attach one"));
  second.wait_for("detached");
  EXPECT_EQ(second.finish(), 0);
  third.wait_for("got-early");
  third.type("late\nend\n");
  third.wait_for("got-late");
  third.wait_for("README.md");
  EXPECT_EQ(third.finish(), 7);
  EXPECT_EQ(space.interventions(), "detach\nattach\ndetach\nattach\n");
  EXPECT_THAT(space.read(space.state() + "/lanes/one/output.log"), HasSubstr("got-late"));
}

TEST_P(Attach, KillingAClientOrItsTerminalOnlyDetaches) {
  space.ok(concat("lane run --detach --name one -- ", kEchoLoop));
  for (const std::string signal : {"KILL", "TERM", "HUP"}) {
    UserTerminal terminal(
        space.shell("sh -c 'echo $$ >../client; exec lane attach one'; echo gone; read -r _"));
    terminal.wait_for("ready");
    EXPECT_TRUE(terminal.is_raw());
    space.ok(concat("kill -", signal, " $(cat ../client)"));
    terminal.wait_for("gone");
    wait_until([&] { return space.entry().at("detached") == true; });
    EXPECT_FALSE(terminal.is_raw()) << signal;
  }
  UserTerminal(space.shell("exec lane attach one")).wait_for("ready");
  UserTerminal last(space.shell("exec lane attach one"));
  last.wait_for("ready");
  last.type("end\n");
  EXPECT_EQ(last.finish(), 7);
}

TEST_P(Attach, ALostTerminalEndsLaneRunButDetachesAnAgent) {
  space.write(space.home() + "/bin/gemini",
              "#!/bin/sh\necho ready\nuntil [ -e ~/done ]; do sleep 0.05; done\n");
  space.ok("chmod +x ~/bin/gemini");
  space.environment["PATH"].insert(0, space.home() + "/bin:");
  space.environment["GEMINI_API_KEY"] = "made-up-key-0123456789";
  const auto lose_terminal_of = [&](const std::string& command) {
    space.ok(concat("tmux -S ../tmux new-session -d 'PATH=", space.environment["PATH"], ' ', command, '\''));
    space.wait_for_output("tmux -S ../tmux capture-pane -p", "ready");
    space.ok("tmux -S ../tmux kill-server");
    wait_until([&] { return space.sh("tmux -S ../tmux ls").status != 0; });
  };
  lose_terminal_of("lane run --name plain -- gemini");
  EXPECT_THAT(space.sh("lane wait plain"), Exits(128 + SIGHUP));
  lose_terminal_of("lane gemini --name one");
  wait_until([&] { return space.entry().value("detached", false); });
  EXPECT_THAT(space.finish(), Exits(0));
}

// The program draws once and ignores SIGWINCH, and more than any replay would hold comes after its title.
TEST_P(Attach, AFullScreenProgramIsRedrawnAsItWas) {
  space.write("draw.py", R"(
import os, signal, sys, tty
signal.signal(signal.SIGWINCH, signal.SIG_IGN)
tty.setraw(0)
def draw(text): sys.stdout.write(text); sys.stdout.flush()
draw("\x1b[?1049h\x1b[?1000h\x1b[?25l\x1b[2;3H\x1b[1;31mtitle 日本\x1b[0m\x1b[5;7H\x1b[6n")
answer = os.read(0, 100)
for n in range(40000): draw(f"\x1b[10;1Hcount {n}")
draw(f"\x1b[12;1Hcursor {answer[2:-1].decode()}\x1b[7;9H")
open("/lane/home/drawn", "w")
os.read(0, 1)
)");
  space.ok("lane run --detach --name one --allow-empty -- python3 draw.py");
  space.wait_for_output("lane shell one -- ls /lane/home", "drawn");
  space.ok(
      "tmux -u -S ../tmux new-session -d -x 80 -y 24 \"echo mine; $(command -v lane) attach one; echo left; "
      "sleep 60\"");
  space.wait_for_output("tmux -S ../tmux capture-pane -p", "cursor");
  EXPECT_THAT(space.ok("tmux -S ../tmux capture-pane -p"),
              StartsWith("\n  title 日本\n\n\n\n\n\n\n\ncount 39999\n\ncursor 5;7\n"));
  EXPECT_THAT(space.ok("tmux -S ../tmux capture-pane -pe"), HasSubstr("\x1b[31mtitle"));
  const auto* modes =
      "tmux -S ../tmux display -p '#{alternate_on} #{mouse_any_flag} #{cursor_flag} #{cursor_y},#{cursor_x}'";
  EXPECT_EQ(space.ok(modes), "1 1 0 6,8\n");

  // A denial changes the window's title, and not one cell.
  const auto before = space.ok("tmux -S ../tmux capture-pane -pe");
  space.inside("getent hosts docs.lane.test");
  space.wait_for_output("tmux -S ../tmux display -p '#{pane_title}'", "docs.lane.test:443 was denied");
  EXPECT_EQ(space.ok("tmux -S ../tmux capture-pane -pe"), before);

  space.ok("tmux -S ../tmux send-keys C-] d");
  space.wait_for_output("tmux -S ../tmux capture-pane -p", "left");
  EXPECT_THAT(space.ok(modes), StartsWith("0 0 1 "));
  EXPECT_THAT(space.ok("tmux -S ../tmux capture-pane -p; tmux -S ../tmux kill-server"), StartsWith("mine\n"));
}

TEST_P(Attach, KillingTheSupervisorLeavesNothingBehindButTheWork) {
  space.environment["MARK"] = space.root();
  space.detach("--copy --publish 8123 --allow-net api.lane.test --purpose test",
               "echo work >>README.md; printf '\\033[6n'");
  UserTerminal shell(space.shell("exec lane shell one -- sh -c 'echo in-$((6 * 7)); sleep 600'"));
  shell.wait_for("in-42");
  UserTerminal client(space.shell("lane attach one; echo status $?; read -r _"));
  wait_until([&] { return space.entry().at("detached") == false; });
  // The supervisor is the one that leads a session. All below it are noted first.
  const auto family = space.ok(R"sh(
      below() { echo $1; for child in $(pgrep -P $1); do below $child; done; }
      for pid in $(pgrep -f '^lane run --detach'); do
        grep -qzx "MARK=$MARK" /proc/$pid/environ 2>/dev/null && ls -l /proc/$pid/fd | grep -q lease && below $pid
      done; :)sh");
  const auto pids = split(family, '\n');
  ASSERT_GE(pids.size(), 8U);
  EXPECT_THAT(space.sh("socat -u /dev/null TCP:127.0.0.1:8123"), Exits(0));
  space.ok("kill -KILL " + pids[0]);
  wait_until(
      [&] { return space.sh(concat("ps -o stat= -p ", join(pids, ","), " | grep -v Z")).out.empty(); });
  EXPECT_EQ(shell.finish(), 125);
  client.wait_for("status 125");
  EXPECT_FALSE(client.is_raw());
  EXPECT_THAT(space.sh("socat -u /dev/null TCP:127.0.0.1:8123"), Exits(1));
  EXPECT_EQ(space.ok("find $LANEKEEP_HOME -type s -o -name control.key"), "");
  EXPECT_THAT(space.sh("lane resume one --adopt -- grep work README.md").out, HasSubstr("work"));
}

TEST_P(Attach, ALaneWhoseStreamsAreTakenCannotBeAttachedButHasAShell) {
  const auto lane = space.start_idle("--name one");
  UserTerminal terminal(space.shell("exec lane attach one"));
  terminal.wait_for("lane shell one");
  EXPECT_EQ(terminal.finish(), 125);
  EXPECT_EQ(space.inside("echo $LANE_NAME").out, "one\n");
}

}  // namespace
}  // namespace lanekeep::test
