// Whatever became of a lane, the commands that lanekeep suggests lead to its end.
#include <csignal>

#include "common/sys/quote.hpp"
#include "tests/support/lane_space.hpp"

namespace lanekeep::test {
namespace {

const std::string kEdit = "echo more >>src/main.c; ";

// Follows suggestions from `lane status`: first the one at `choice`, and from then on the last. Returns
// false if there is no such choice.
bool follow(const LaneSpace& space, std::size_t choice) {
  constexpr int kMostSteps = 6;
  for (int step = 0; step < kMostSteps && !space.lane_folders().empty(); ++step) {
    const auto status = space.json("lane status one --json");
    const auto next = status.at("next").get<Strings>();
    if (next.empty()) {
      EXPECT_EQ(status.at("state"), "completed");
      return step > 0;
    }
    if (step == 0 && choice >= next.size()) return false;
    const auto command = step == 0 ? next[choice] : next.back();
    // What the doctor finds, and what a follow-up is judged to have done, are no refusals.
    const auto ran =
        space.sh(command.substr(0, command.find("COMMAND")) + (contains(command, "COMMAND") ? "true" : ""));
    EXPECT_NE(ran.status, 125) << command << '\n' << ran.err;
  }
  EXPECT_THAT(space.lane_folders(), IsEmpty());
  return true;
}

struct Story {
  std::string name, flags, script;
};

class Suggestions : public ::testing::TestWithParam<Story> {};
INSTANTIATE_TEST_SUITE_P(, Suggestions,
                         ::testing::Values(Story{"Ready", "", kEdit}, Story{"Briefed", "--brief Edit", kEdit},
                                           Story{"InAWorktree", "--worktree", kEdit},
                                           Story{"Empty", "", "true"}, Story{"Failed", "", kEdit + "exit 7"},
                                           Story{"FailedInAWorktree", "--worktree", kEdit + "exit 7"},
                                           Story{"Unowned", "", kEdit + "echo more >>README.md"},
                                           Story{"OnlyUnowned", "", "echo more >>README.md"},
                                           Story{"Refused", "", kEdit + "git commit -am Mine"},
                                           Story{"OnlyRefused", "", "git push"},
                                           Story{"TimedOut", "--timeout 1s", kEdit + "sleep 60"},
                                           Story{"HungUp", "", kEdit + "kill -HUP $$"}),
                         [](const auto& story) { return story.param.name; });

TEST_P(Suggestions, LeadToALandedOrDiscardedLane) {
  for (std::size_t choice = 0;; ++choice) {
    SCOPED_TRACE(choice);
    const LaneSpace space;
    space.sh(concat("lane run --name one --own src ", GetParam().flags, " -- sh -c ",
                    shell_quote(GetParam().script)));
    if (follow(space, choice)) continue;
    EXPECT_GT(choice, 0U);
    break;
  }
}

TEST(NoDeadEnd, ForALaneThatWasKilled) {
  for (const std::size_t choice : {0, 1}) {
    const LaneSpace space;
    auto lane = space.start_idle("--name one");
    ::kill(lane.pid(), SIGKILL);
    must(lane.wait());
    EXPECT_TRUE(follow(space, choice));
  }
}

TEST(NoDeadEnd, ClosingTheTerminalDoesNotBlockTheCommit) {
  const LaneSpace space;
  EXPECT_THAT(space.sh("lane run -- sh -c '" + kEdit + "kill -HUP $$'"), Exits(128 + SIGHUP));
  EXPECT_THAT(space.sh("lane commit -m Work"), Exits(0));
  EXPECT_THAT(space.sh("lane run -- sh -c '" + kEdit + "exit 7'").err, HasSubstr("cannot be committed yet"));
  EXPECT_THAT(space.sh("lane commit -m Work"), Exits(1));
}

TEST(NoDeadEnd, AFollowUpSaysThatItLacksTheAgentsKey) {
  LaneSpace space;
  space.environment["ANTHROPIC_API_KEY"] = "sk-ant-made-up";
  space.ok("lane run --agent claude -- sh -c '" + kEdit + "'");
  const std::string follow_up = "lane resume --allow-net docs.invalid --purpose manual ";
  EXPECT_THAT(space.sh(follow_up + "-- true").err,
              HasSubstr("repeat --allow-net, --allow-registry, --agent"));
  EXPECT_THAT(space.sh(follow_up + "--agent claude -- true").err, Not(HasSubstr("repeat --allow-net")));
}

TEST(NoDeadEnd, WhatDestroysNeedsTheLanesName) {
  const LaneSpace space;
  space.ok("lane run -- sh -c '" + kEdit + "'; for verb in show diff log report status; do lane $verb; done");
  for (const std::string verb : {"undo", "discard", "stop"})
    EXPECT_THAT(space.sh("lane " + verb), Exits(125));
}

TEST(RefusalsAsNotes, PassAStoppedAttemptAndNothingElse) {
  const LaneSpace space;
  const auto attempt = " -- sh -c '" + kEdit + "git commit -am Mine || true'";
  const auto strict = space.sh("lane run --own src" + attempt);
  EXPECT_THAT(strict, Exits(3));
  EXPECT_THAT(strict.err, HasSubstr("the agent tried to commit, and was stopped"));
  EXPECT_THAT(space.last().at("verdict").value("summary", ""), HasSubstr("1 non-read refusal(s): commit"));
  space.ok("lane undo last");

  EXPECT_THAT(space.sh("lane run --refusals note --own docs" + attempt), Exits(1));
  space.ok("lane undo last");
  const auto lenient = space.sh("lane run --refusals note --own src" + attempt);
  EXPECT_THAT(lenient, Exits(0));
  EXPECT_THAT(lenient.err, HasSubstr("git commit -am Mine"));
  EXPECT_THAT(space.sh("lane resume" + attempt), Exits(0));
  EXPECT_EQ(space.ok("lane commit -m Work >&2; git log -1 --format=%s; git rev-list --count HEAD"),
            "Work\n2\n");
}

}  // namespace
}  // namespace lanekeep::test
