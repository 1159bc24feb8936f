// The snippets of the manual's pages on Laneward and CI, as they stand there.
#include "common/sys/quote.hpp"
#include "tests/broker/rig/servers.hpp"
#include "tests/lane/agents/support/stand_in.hpp"
#include "tests/support/lane_space.hpp"
#include "tests/support/manual.hpp"

namespace lanekeep::test {
namespace {

constexpr const char* kLanewardPage = "docs/how-to/laneward.md";
constexpr const char* kCiPage = "docs/how-to/ci.md";

TEST(Recipes, ThePagesHaveNoSnippetThatIsNotRunHere) {
  const Workspace space;
  EXPECT_EQ(space.ok("grep -h '^```.' " + shell_join({source_path(kLanewardPage), source_path(kCiPage)})),
            "```sh\n```yaml\n```sh\n");
}

// Does to the recipe's two files what Laneward's conductor does.
class Laneward : public ForEachUser {
 protected:
  void SetUp() override {
    if (!add_tools(space, "LANEKEEP_TEST_NODE")) GTEST_SKIP() << "Node is found by ./dev test";
    space.init_repo();
    space.ok("mkdir -p ~/laneward/scripts/git-shim; cd ~/laneward; touch scripts/git-shim/git\n" +
             snippets_of(kLanewardPage, "sh").at(0));
    before_ = concat(R"({"head":")", trim(space.ok("git rev-parse HEAD")), R"(","ref":"refs/heads/main"})");
  }

  Captured worker(const std::string& script) {
    return space.sh(concat("export LANEWARD_REAL_GIT=$(command -v git) LANEWARD_GIT_GUARD_LOG=~/guard.jsonl ",
                           "PATH=~/laneward/scripts/git-shim:$PATH GIT_CONFIG_GLOBAL=/dev/null; hash -r; ",
                           script));
  }

  Captured check(const std::string& prefix = "") {
    return space.sh(concat("cp ~/laneward/scripts/check-evidence.ts ~/check.mjs; node=$(command -v node); ",
                           prefix, " $node ~/check.mjs --before-state ", shell_quote(before_),
                           " --git-guard-log ~/guard.jsonl $PWD write 'src/*'"));
  }

 private:
  std::string before_;
};
FOR_EACH_USER(Laneward);

TEST_P(Laneward, GetsEachExitCodeThatItsConductorActsOn) {
  EXPECT_THAT(check(), Exits(2));
  EXPECT_EQ(worker("echo more >>src/main.c; git status --short").out, " M src/main.c\n");
  EXPECT_THAT(check(), Exits(0));
  EXPECT_THAT(check("PATH=/nonexistent"), Exits(4));
  worker("echo more >>README.md");
  EXPECT_THAT(check(), Exits(1));
  EXPECT_THAT(worker("git commit -am mine"), Exits(86));
  EXPECT_THAT(check().err, HasSubstr("1 non-read refusal(s): commit"));
  EXPECT_THAT(worker("rm ~/guard.jsonl; $LANEWARD_REAL_GIT commit -am mine"), Exits(0));
  EXPECT_THAT(check(), Exits(3));
}

// The lines under `run: |`.
std::string step_of(const std::string& workflow) {
  const std::string indent(10, ' ');
  auto lines = split(workflow.substr(workflow.find("run: |\n")), '\n');
  std::string script;
  for (std::size_t i = 1; i < lines.size() && lines[i].starts_with(indent); ++i)
    script += lines[i].substr(indent.size()) + '\n';
  return script;
}

TEST(CiJob, KeepsAGoodPatchAndFailsOnABadOne) {
  seal_network();
  LaneSpace space;
  space.timeout = std::chrono::minutes(4);
  if (!add_tools(space, "LANEKEEP_TEST_NODE") || !add_tools(space, "LANEKEEP_TEST_AGENTS"))
    GTEST_SKIP() << "the agent programs are installed by ./dev test";
  const StandIn model(space, "model");
  space.environment.insert({{"ANTHROPIC_API_KEY", kModelKey},
                            {"ANTHROPIC_BASE_URL", "http://127.0.0.1:" + space.environment["MODEL"]},
                            {"TASK", "--fix the parser; $(touch ran)"},
                            {"RUNNER_TEMP", space.home() + "/temp"},
                            {"GITHUB_STEP_SUMMARY", space.home() + "/temp/summary"}});
  space.write(space.home() + "/step.sh", step_of(snippets_of(kCiPage, "yaml").at(0)));
  const auto job = [&](const std::string& work) {
    model.write("command", work);
    return space.sh("rm -rf ~/temp; mkdir ~/temp; bash -e ~/step.sh");
  };

  EXPECT_THAT(job("touch src/found stray"), Exits(1));
  EXPECT_THAT(space.ok("cat ~/temp/summary"), HasSubstr("ownership violation"));

  ASSERT_THAT(job("env >src/found"), Exits(0));
  const auto seen = model.take_seen();
  EXPECT_TRUE(contains(seen, space.environment["TASK"]) && contains(seen, kModelKey));
  EXPECT_THAT(space.ok("cat ~/temp/summary"), HasSubstr("PASS"));
  EXPECT_EQ(space.ok("git status --short; git branch"), "* main\n");

  space.ok("cp ~/temp/agent.patch .\n" + snippets_of(kCiPage, "sh").at(0));
  EXPECT_THAT(space.ok("git show HEAD:src/found"), HasSubstr("ANTHROPIC_API_KEY=lanekeep-placeholder"));
  EXPECT_THAT(space.ok("cat ~/temp/agent.patch"), Not(HasSubstr(kModelKey)));
}

}  // namespace
}  // namespace lanekeep::test
