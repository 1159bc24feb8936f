// --trace: every program that a lane starts is on record.
#include "tests/support/lane_space.hpp"

namespace lanekeep::test {
namespace {

class Trace : public LaneForEachUser {
 protected:
  // What `query` makes of each exec event.
  std::string traced(const std::string& script, const std::string& query,
                     const std::string& flags = "--trace") {
    space.write("../script", script);
    space.ok(concat("lane run --allow-empty ", flags, " -- sh -ec \"$(cat ../script)\" >&2"));
    return space.ok(concat("lane log last --json | jq -r 'select(.type == \"exec\") | ", query, '\''));
  }
};
FOR_EACH_USER(Trace);

TEST_P(Trace, HasEachProgramOnceWithItsArgumentsFolderAndParent) {
  const auto* script = "cd src; (env true 'a b' ''; :); :";
  EXPECT_EQ(traced(script, ".argv", ""), "");
  EXPECT_EQ(traced(script, "[.argv[0], (.cwd | split(\"/\")[-1]), .seen_by] | join(\" \")"),
            "sh repo supervisor\nenv src supervisor\ntrue src supervisor\n");
  EXPECT_EQ(space.ok("lane log last --json | jq -sc 'map(select(.type == \"exec\")) | "
                     "[.[0].parent, .[1].parent == .[0].pid, .[2].argv]'; lane log last --verify >&2"),
            "[0,true,[\"true\",\"a b\",\"\"]]\n");
  EXPECT_EQ(space.last()["contract"]["trace"]["status"], "enforced");
}

TEST_P(Trace, NoWayOfStartingAProgramGoesUnseen) {
  const auto seen =
      traced(R"(
    /lane/real/git commit -qm by-its-path || true
    ln -s /proc/self/root/usr/bin $TMPDIR/door; $TMPDIR/door/true by-a-link
    /proc/self/exe -c : by-proc
    python3 -c 'import os; os.execve(os.open("/usr/bin/true", os.O_RDONLY), ["ls", "by-a-descriptor"], {})'
    python3 -c 'import ctypes, os; ctypes.CDLL(None).prctl(4, 0); os.execv("/usr/bin/true", ["true", "undumpable"])'
  )",
             "select(.argv[0] != \"sh\" and .argv[0] != \"python3\") | [.program] + .argv | join(\" \")");
  for (const auto* line : {"git commit -qm by-its-path", "true by-a-link", "-c : by-proc",
                           "/usr/bin/true ls by-a-descriptor", "/usr/bin/true true undumpable"})
    EXPECT_THAT(seen, HasSubstr(line));
}

TEST_P(Trace, ArgumentsAreRedactedAndBounded) {
  const auto seen = traced("env true ghp_$(printf %036d 7); env true $(seq 9000)",
                           "select(.argv[0] == \"true\") | [.argv[1], .whole] | @text");
  EXPECT_THAT(seen, Not(HasSubstr("0000007")));
  EXPECT_THAT(seen, ::testing::ContainsRegex("true]\n..1.,false]"));
}

TEST_P(Trace, DebuggersAndNestedGuardsWork) {
  const auto seen = traced(R"(
    lane-guard -- env true nested
    python3 -c 'import ctypes, os
if os.fork() == 0: ctypes.CDLL(None).ptrace(0, 0, 0, 0); os.execv("/usr/bin/true", ["true", "debugged"])
pid, status = os.wait(); assert os.WIFSTOPPED(status)
ctypes.CDLL(None).ptrace(7, pid, 0, 0); assert os.wait()[1] == 0'
  )",
                           "select(.argv[0] == \"true\") | .argv[1]");
  EXPECT_EQ(seen, "nested\ndebugged\n");
}

TEST_P(Trace, ABuildIsFoldedUnderTheLineThatStartedIt) {
  traced("sh -c 'for n in $(seq 300); do env true $n; done'; env true last; :", ".pid");
  EXPECT_EQ(space.ok("lane timeline --json | jq -c '[.turns[0].commands[1:][] | [.text, .programs]]'"),
            "[[\"for n in $(seq 300); do env true $n; done\",602],[\"env true last\",2]]\n");
  EXPECT_THAT(space.ok("lane report"), HasSubstr("done  (started 601 programs)"));
}

TEST(LongTrace, IsMarkedIncomplete) {
  const LaneSpace space;
  // The limit on bytes is the quicker one to reach.
  space.ok(
      R"(lane run --allow-empty --trace -- sh -c 'w=$(printf %016000d 0); for n in $(seq 4300); do /bin/true $w; done')");
  EXPECT_EQ(space.ok("lane timeline --json | jq .trace_incomplete"), "true\n");
}

}  // namespace
}  // namespace lanekeep::test
