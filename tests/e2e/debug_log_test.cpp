// LANEKEEP_LOG=debug says what happened, and can be pasted into a bug report.
#include "tests/support/lane_space.hpp"

namespace lanekeep::test {
namespace {

using ::testing::ContainsRegex;

TEST(DebugLog, ShowsEachStepMountSubprocessAndRulingWithItsTime) {
  const LaneSpace space;
  const std::string run = "lane run --allow-empty -- sh -c 'git push; true'";
  const auto log = space.sh("LANEKEEP_LOG=Debug " + run).err;
  for (const std::string line :
       {"step: take the baseline", "spawn: .*lane-guest", "guest: mount: .*/repo/\\.git",
        "ruling: git is enforced", "ruling: .*push", "ruling: FAIL"})
    EXPECT_THAT(log, ContainsRegex("[0-9]{2}:[0-9]{2}:[0-9]{2}\\.[0-9]{6} lane\\[[0-9]+\\] " + line));
  EXPECT_THAT(space.sh(run).err, Not(HasSubstr("step:")));
  EXPECT_THAT(space.sh("LANEKEEP_LOG=loud lane list").err, HasSubstr("set it to debug"));
}

TEST(DebugLog, HoldsNoSecretAndNoEscapeSequence) {
  LaneSpace space;
  space.environment["LANEKEEP_LOG"] = "debug";
  space.environment["DEPLOY_TOKEN"] = "made-up-deploy-value";
  space.write("../policy.json", R"({"redact": ["ticket-[0-9]+"]})");
  const auto shaped = "ghp_" + std::string(36, 'x');
  const auto log = space
                       .sh("lane run --allow-empty --policy ../policy.json -- true plain-word $DEPLOY_TOKEN "
                           "ticket-1234 \"$(printf '\\033[2J')\" " +
                           shaped)
                       .err;
  EXPECT_THAT(log, HasSubstr("plain-word"));
  for (const auto& secret : Strings{"made-up-deploy-value", "ticket-1234", shaped, "\033"})
    EXPECT_THAT(log, Not(HasSubstr(secret)));
}

}  // namespace
}  // namespace lanekeep::test
