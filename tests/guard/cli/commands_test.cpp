#include "tests/guard/guarded.hpp"

namespace lanekeep::test {
namespace {

using ExplainPath = InRepository;
FOR_EACH_USER(ExplainPath);

TEST_P(ExplainPath, AgreesWithWhatALaneCanDo) {
  space.write(space.home() + "/.ssh/key", "x");
  space.write("../shown/file", "x");
  space.write(".env", "x");
  space.write(".git/hooks/pre-push", "x");
  space.ok("ln -s ~/.ssh/key link");
  const std::string flags = " --read ../shown --hide .env";
  const Environment expected{{"README.md", "write"},   {".git/config", "read"},
                             {".git/HEAD", "read"},    {".git/hooks/pre-push", "unseen"},
                             {"/usr/bin/env", "read"}, {"../shown/file", "read"},
                             {".env", "hidden"},       {"link", "unseen"}};
  for (const auto& [path, access] : expected) {
    EXPECT_EQ(trim(space.ok(concat("lane explain path --json ", path, flags, " | jq -r .access"))), access)
        << path;
    const auto tried = concat("f=", path,
                              "; if [ -w $f ]; then echo write; elif [ -s $f ]; then echo read; elif [ -e $f "
                              "]; then echo hidden; else echo unseen; fi");
    EXPECT_EQ(trim(in_lane(tried, flags)), access) << path;
  }
}

TEST_P(ExplainPath, SaysWhy) {
  EXPECT_THAT(space.ok("lane explain path ~/.aws/credentials"), HasSubstr("in the real home"));
  EXPECT_THAT(space.ok("lane explain path ~/.local/state/lanekeep/x"), HasSubstr("lanekeep's own state"));
  EXPECT_THAT(space.ok("lane explain path .git/config"), HasSubstr("without credentials"));
  EXPECT_THAT(space.ok("lane explain path /tmp/x"), StartsWith("private: /tmp/x"));
  EXPECT_THAT(space.ok("cd src; lane explain path new --profile locked"),
              StartsWith("read: " + space.repo() + "/src/new"));
  space.ok("lane explain path --write absent absent; test ! -e absent");
  space.write("../policy.json", R"({"files": {"hide": ["src"]}})");
  EXPECT_THAT(space.ok("lane explain path src/main.c --policy ../policy.json"), StartsWith("hidden"));
}

using UnderLaneRun = InRepository;
FOR_EACH_USER(UnderLaneRun);

TEST_P(UnderLaneRun, ASymlinkThatALanePlantedWidensNoLaterLane) {
  space.write(space.home() + "/.ssh/key", "canary");
  space.ok("mkdir build; ln -s ~/.ssh build/cache");
  const auto result = space.sh("lane run --allow-empty --write build/cache -- cat build/cache/key");
  EXPECT_THAT(result, Exits(125));
  EXPECT_THAT(result.err, HasSubstr("which a lane can change"));
}

TEST_P(UnderLaneRun, OneCommandIsNarrowedAndItsRefusalsStillArrive) {
  const auto result = space.sh(
      "lane run --allow-empty -- lane-guard --profile locked --write build -- sh -c 'touch build/a; touch b; "
      "git add -A'");
  EXPECT_THAT(result, Exits(3));
  EXPECT_TRUE(space.exists("build/a"));
  EXPECT_FALSE(space.exists("b"));
}

TEST_P(UnderLaneRun, ATestSuiteCanCommitInVarTmp) {
  // The work tree must lie elsewhere than /var/tmp, as most do.
  const auto tree = std::string(trim(space.ok("mktemp -d /tmp/lanekeep-test-XXXXXX")));
  EXPECT_THAT(space.sh(concat("git clone -q . ", tree, "; cd ", tree, "; PATH=/usr/bin:/bin ",
                              space.install().bin("lane"),
                              " run --allow-empty -- sh -ec 'git init -q /var/tmp/r; git -C /var/tmp/r "
                              "commit -q --allow-empty -m x'")),
              Exits(0));
  must(remove_tree(tree));
}

TEST_P(UnderLaneRun, BestEffortRunsWithoutNamespaces) {
  install_call_refuser(space);
  const auto run = refusing_calls("clone=EPERM:0x10000000") + "lane run --allow-empty ";
  EXPECT_THAT(space.sh(run + "-- true"), Exits(125));
  EXPECT_EQ(space.ok(run + "--best-effort -- sh -c 'touch ~/a; git log --format=%s'"), "first\n");
  EXPECT_EQ(space.ok("lane show last --json | jq -r .contract.git.status"), "off\n");
}

using Doctor = InRepository;
FOR_EACH_USER(Doctor);

TEST_P(Doctor, PassesAMachineThatRunsLanes) {
  EXPECT_THAT(space.sh("lane doctor"), Exits(0));
  space.ok(R"(lane doctor --json | jq -e '.ready and all(.checks[]; (.status == "ok") == (.fix == ""))')");
}

TEST_P(Doctor, GivesAFixForEachProblem) {
  install_call_refuser(space);
  const std::vector<std::pair<std::string, std::string>> faults{
      {refusing_calls("clone=EPERM:0x10000000"), "fix: start the container with"},
      {refusing_calls("landlock_create_ruleset=EOPNOTSUPP"), "lsm= boot option"},
      {"LANEKEEP_HOME=README.md ", "fix: set LANEKEEP_HOME"},
      {concat("PATH=", space.install().root, "/bin "), "fix: install git"},
  };
  for (const auto& [wrapper, fix] : faults) {
    const auto result = space.sh(wrapper + "lane doctor");
    EXPECT_THAT(result, Exits(1));
    EXPECT_THAT(result.out, HasSubstr(fix));
  }
}

}  // namespace
}  // namespace lanekeep::test
