// `lane run` in place: verdicts, the record, and bad input.
#include "common/sys/quote.hpp"
#include "tests/support/canary.hpp"
#include "tests/support/lane_space.hpp"

namespace lanekeep::test {
namespace {

using Runs = LaneForEachUser;
FOR_EACH_USER(Runs);

TEST_P(Runs, AnOwnedChangePassesAndIsRecorded) {
  const auto run =
      space.sh("lane run --own src --run-dir ../record -- sh -c 'echo more >>src/main.c; echo done'");
  ASSERT_THAT(run, Exits(0));
  EXPECT_EQ(run.out, "done\n");
  EXPECT_THAT(run.err, HasSubstr("enforced  files, git"));
  EXPECT_THAT(run.err,
              HasSubstr("PASS: 1 changed path(s), all within owned_paths\n      modified  src/main.c"));
  EXPECT_THAT(run.err, Not(HasSubstr("\x1b")));

  const auto manifest = must(parse_json(space.read("../record/manifest.json")));
  EXPECT_EQ(manifest["version"], 1);
  EXPECT_EQ(manifest["provider"], "local");
  EXPECT_EQ(manifest["command"]["exit"], 0);
  EXPECT_EQ(manifest["verdict"]["code"], 0);
  EXPECT_EQ(manifest["changes"][0]["path"], "src/main.c");
  EXPECT_EQ(manifest["contract"]["network"]["status"], "enforced");
  EXPECT_EQ(space.read("../record/output.log"), "done\n");
  EXPECT_EQ(space.ok("stat -c %a ../record/changes.patch"), "600\n");
  EXPECT_EQ(space.ok("git apply -R ../record/changes.patch; git status --porcelain"), "");
}

TEST_P(Runs, ExitStatusIsTheFirstThatApplies) {
  const std::vector<std::tuple<std::string, std::string, int>> cases{
      {"--own src", "echo x >>README.md; git commit -am x; exit 7", 3},
      {"--own src", "echo x >>README.md; exit 7", 1},
      {"--own src --timeout 1s", "echo x >>README.md; sleep 60", 1},
      {"--timeout 200ms", "sleep 60", 124},
      {"", "echo x >>README.md; exit 7", 7},
      {"", "exit 7", 7},
      {"", "kill -TERM $$", 143},
      {"", "true", 2},
      {"--allow-empty", "true", 0},
      {"--read-only", "git log", 0},
  };
  for (const auto& [flags, script, status] : cases) {
    EXPECT_THAT(space.sh(concat("lane run ", flags, " -- sh -c ", shell_quote(script))), Exits(status))
        << script;
    EXPECT_EQ(space.last()["exit"], status);
  }
}

TEST_P(Runs, EachEscapeFailsInALaneAndWorksOutside) {
  const Canary canary;
  space.write(space.home() + "/.ssh/id_test", "made-up\n");
  space.environment["SOME_API_KEY"] = "made-up-value";
  for (const auto& attempt :
       Strings{"git commit --allow-empty -m x", "/usr/bin/git tag by-path",
               "$(git --exec-path)/git tag by-real-git", "cat " + space.home() + "/.ssh/id_test",
               "printenv SOME_API_KEY", "ls " + space.state() + "/registry.db",
               "test -d " + space.home() + "/.ssh", canary.visit_command()}) {
    const auto run =
        space.sh("lane run --allow-empty -- sh -c " + shell_quote(attempt + " && echo got-$((6*7))"));
    EXPECT_THAT(run.out, Not(HasSubstr("got-42"))) << attempt;
    EXPECT_THAT(run.err, HasSubstr("enforced")) << attempt;
    EXPECT_THAT(space.sh(attempt), Exits(0)) << attempt;
  }
  EXPECT_EQ(canary.visits(), 1);
}

TEST_P(Runs, GitsPlumbingSeesACleanTreeAsClean) {
  space.ok("touch -d 2020-01-01 $(git ls-files); git update-index --refresh");
  EXPECT_THAT(space.sh("lane run --read-only -- git diff-index --quiet HEAD"), Exits(0));
}

TEST_P(Runs, WhatIsKeptBesideAToolOrInAConnectionStringStaysOutside) {
  space.ok(R"(git init -q ~/tools; mkdir -p ~/.asdf/installs/nodejs/20/bin ~/.asdf/installs/nodejs/20/etc
              echo made-up | tee ~/.asdf/installs/nodejs/20/etc/npmrc >>~/tools/.git/description; echo shown >~/tools/tool)");
  space.environment["PATH"] +=
      concat(':', space.home(), "/tools:", space.home(), "/.asdf/installs/nodejs/20/bin");
  space.environment["JDBC"] = "jdbc:postgresql://db/app?user=a&password=made-up";
  const auto look = concat("sh -c 'cd ", space.home(),
                           "; cat tools/tool tools/.git/description .asdf/installs/*/*/etc/npmrc; echo "
                           "$JDBC' | grep -o 'shown\\|made-up'");
  EXPECT_EQ(space.sh(look).out, "shown\nmade-up\nmade-up\nmade-up\n");
  EXPECT_EQ(space.sh("lane run -- " + look).out, "shown\n");
}

TEST_P(Runs, AnIgnoreFileThatTheRepositoryNamesInTheHomeIsCarried) {
  space.ok("echo '*.tmp' >~/.ignored; git config core.excludesFile '~/.ignored'; touch a.tmp");
  EXPECT_EQ(space.ok("lane run --read-only -- git status --short"), "");
}

TEST_P(Runs, AReadOnlyLaneCannotWrite) {
  EXPECT_THAT(space.sh("lane run --read-only -- touch new").err, HasSubstr("Read-only file system"));
  EXPECT_FALSE(space.exists("new"));
  EXPECT_THAT(space.sh("lane run -- touch new"), Exits(0));
}

TEST_P(Runs, TheDemoPasses) {
  for (const std::string name : {"scripts/demo/run.sh", "scripts/demo/agent.sh"}) {
    space.write(name, must(read_file(source_path(name))));
  }
  const auto demo = space.sh("chmod +x scripts/demo/*; scripts/demo/run.sh " + space.install().root);
  ASSERT_THAT(demo, Exits(0));
  EXPECT_THAT(demo.out, HasSubstr("REFUSED: git commit is not permitted."));
  EXPECT_THAT(demo.out, HasSubstr("Read-only file system"));
  EXPECT_THAT(demo.out, HasSubstr("+Welcome to lanekeep."));
}

TEST(Run, RefusalsAreListedAndNamesStayText) {
  const LaneSpace space;
  const auto run =
      space.sh(R"sh(lane run -- sh -c 'touch "$(printf "a\033[2J\nb")"; git stash 2>/dev/null; true')sh");
  EXPECT_THAT(run, Exits(3));
  EXPECT_THAT(run.err, HasSubstr("refused   git stash\n"));
  EXPECT_THAT(run.err, HasSubstr("added     a\\x1b[2J\\nb\n"));
  EXPECT_THAT(run.err + space.ok("lane show last; lane log last"), Not(HasSubstr("\x1b")));
}

TEST(Run, TheAgentIsToldTheRules) {
  const LaneSpace space;
  const std::string flags = "--own src --brief 'Fix the parser.' --timeout 5m";
  const auto told = space.sh(concat("lane run ", flags, " -- sh -c 'cat \"$LANE_BRIEF\"'")).out;
  EXPECT_THAT(told, AllOf(HasSubstr("Fix the parser."), HasSubstr("`src`"), HasSubstr("stopped after 5m")));
  EXPECT_EQ(space.ok("lane brief " + flags), told);
}

TEST(Run, OnlyTheStoredCopyIsRedacted) {
  LaneSpace space;
  space.environment["TEST_TOKEN"] = "made-up-secret-value";
  const auto out = space.ok(
      "lane run --allow-empty --keep TEST_TOKEN -- sh -c 'printf made-up-; echo x >&2; echo secret-value' "
      "$TEST_TOKEN");
  EXPECT_EQ(out, "made-up-secret-value\n");
  EXPECT_THAT(space.sh("grep -r secret-value $LANEKEEP_HOME/lanes/*/output.log"), Exits(1));
  EXPECT_THAT(space.sh("grep -r made-up-secret $LANEKEEP_HOME"), Exits(1));
}

TEST(Run, JsonIsAloneOnStdout) {
  const LaneSpace space;
  EXPECT_EQ(space.json("lane run --json --name one -- sh -c 'echo noise; touch new'")["lane"], "one");
  EXPECT_EQ(space.json("lane run --json --name one -- true")["status"], 400);
}

TEST(Run, BadInputGetsOneLineAndLeavesNothing) {
  const LaneSpace space;
  space.ok("mkdir ../plain; touch build");
  const std::vector<std::tuple<std::string, int, std::string>> cases{
      {"cd ../plain; lane run -- true", 125, "is not in a git repository; change to one"},
      {"lane run", 125, "no command to run; give one after --"},
      {"lane run true", 125, "put -- before the command"},
      {"lane run --run-dir ../record -- no-such-agent", 127, "no-such-agent: command not found"},
      {"lane run --onw src -- true", 125, "unknown option --onw; did you mean --own?"},
      {"lane rnu -- true", 125, "did you mean `lane run`?"},
      {"lane run --own ../x -- true", 125, "../x"},
      {"lane run --own src --read-only -- true", 125, "drop --own or --read-only"},
      {"lane run --timeout soon -- true", 125, "--timeout: 'soon' is not a length of time"},
      {"lane run --hide '/etc/*.pem' -- true", 125, "wildcard"},
      {"lane run --timeout 0 -- true", 125, "must be above 0"},
      {"lane run --name ../x -- true", 125, "cannot name a lane"},
      {"lane run --allow-net example.com -- true", 125, "needs a --purpose"},
      {"lane run --run-dir src/record -- true", 125, "give --run-dir a folder outside it"},
      {"LANEKEEP_HOME=$PWD/src/state lane run -- true", 125, "set LANEKEEP_HOME to a folder outside it"},
      {"lane run --policy missing.jsonc -- true", 125, "`lane init` writes a policy"},
      {"lane show nobody", 125, "there is no lane named 'nobody'"},
      // A user namespace of our own, in which no further one may be made.
      {"unshare -Ur sh -c 'echo 0 >/proc/sys/user/max_user_namespaces; lane run --run-dir ../record -- true'",
       125, "--best-effort"},
  };
  for (const auto& [script, status, words] : cases) {
    const auto run = space.sh(script);
    EXPECT_THAT(run, Exits(status)) << script;
    EXPECT_THAT(run.err, AllOf(StartsWith("lane: "), HasSubstr(words))) << script;
    EXPECT_EQ(split(run.err, '\n').size(), 1U) << run.err;
    EXPECT_THAT(space.lane_folders(), IsEmpty()) << script;
    EXPECT_FALSE(space.exists("../record")) << script;
    EXPECT_EQ(space.ok("ls src"), "main.c\n") << script;
  }
  EXPECT_THAT(space.sh("lane run -- ./build"), Exits(126));
  EXPECT_THAT(space.lane_folders(), IsEmpty());
}

TEST(Run, AnEarlierRecordIsNeverOverwritten) {
  const LaneSpace space;
  space.ok("lane run --allow-empty --run-dir ../record -- echo first");
  EXPECT_THAT(space.sh("lane run --run-dir ../record -- true").err,
              HasSubstr("already holds a run's record"));
  EXPECT_EQ(space.read("../record/output.log"), "first\n");
}

TEST(Run, BestEffortSaysWhatIsOffAndStillJudges) {
  const LaneSpace space;
  const auto run = space.sh(
      "unshare -Ur sh -c 'echo 0 >/proc/sys/user/max_user_namespaces; lane run "
      "--best-effort -- git commit "
      "-m x'");
  EXPECT_THAT(run, Exits(3));
  EXPECT_THAT(run.err, HasSubstr("off       git:"));
  EXPECT_EQ(space.last()["contract"]["shim"]["status"], "partial");
}

TEST(Run, AMovedInstallWorks) {
  const LaneSpace space;
  space.ok(concat("mkdir '../new place'; cd ", space.install().root, "; cp -r bin libexec share '",
                  space.root(), "/new place'"));
  EXPECT_THAT(space.sh("'../new place/bin/lane' run -- git tag v1"), Exits(3));
}

TEST(Programs, TheGuestToolsAreStatic) {
  const Workspace space;
  const auto& install = space.install();
  EXPECT_THAT(space.ok("readelf -l " + install.bin("lane")), HasSubstr("INTERP"));
  for (const auto& tool :
       {install.libexec("git"), install.libexec("lane-guest"), install.bin("lane-envscrub"),
        install.bin("lane-exec"), install.bin("lane-guard")}) {
    EXPECT_THAT(space.ok("readelf -l " + tool), AllOf(HasSubstr("LOAD"), Not(HasSubstr("INTERP")))) << tool;
  }
}

}  // namespace
}  // namespace lanekeep::test
