// The README's commands for using lanekeep. Those that build and install it are among the slow tests.
#include "tests/install/support/readme.hpp"

#include "tests/broker/rig/servers.hpp"
#include "tests/lane/agents/support/stand_in.hpp"
#include "tests/support/lane_space.hpp"

namespace lanekeep::test {
namespace {

TEST(Readme, EveryCommandOfUseRunsAndPrintsWhatIsShown) {
  seal_network();
  LaneSpace space;
  space.timeout = std::chrono::minutes(8);
  if (!add_tools(space, "LANEKEEP_TEST_NODE") || !add_tools(space, "LANEKEEP_TEST_AGENTS"))
    GTEST_SKIP() << "the agent programs are installed by ./dev test";
  const StandIn model(space, "model");
  model.write("command", "mkdir -p src/parser && echo '// parses' >src/parser/parser.c");
  space.environment["ANTHROPIC_API_KEY"] = kModelKey;
  space.environment["ANTHROPIC_BASE_URL"] = "http://127.0.0.1:" + space.environment["MODEL"];

  for (const auto& [line, shown] : readme_commands(CommandKind::kUse)) {
    SCOPED_TRACE(line);
    const auto ran = space.sh(concat("exec 2>&1; ", line));
    EXPECT_THAT(ran, Exits(contains(join(shown, "\n"), "FAIL: Git boundary") ? 3 : 0));
    for (const auto& expected : shown) {
      // A lane's name is random, and what is enforced depends on the kernel.
      if (expected == "..." || contains(expected, "lane-") || contains(expected, " enforced ")) continue;
      EXPECT_THAT(ran.out, HasSubstr(expected + '\n'));
    }
  }
  EXPECT_EQ(space.ok("git show --format= --name-only"), "src/parser/parser.c\n");
}

}  // namespace
}  // namespace lanekeep::test
