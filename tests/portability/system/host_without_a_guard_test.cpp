#include "tests/portability/posix_install.hpp"

namespace lanekeep::test {
namespace {

class WithoutAGuard : public ::testing::Test {
 protected:
  WithoutAGuard() {
    space.init_repo();
    use_posix_install(space);
  }

  Workspace space;
};

TEST_F(WithoutAGuard, ALaneInPlaceIsRefusedWithTheReasonAndTheFix) {
  for (const auto* flags : {"", "--best-effort", "--worktree"}) {
    const auto run = space.sh(concat("lane run ", flags, " -- touch ran"));
    EXPECT_THAT(run, Exits(125)) << flags;
    EXPECT_THAT(run.err, HasSubstr("only on Linux, whose kernel holds its boundary; add --vm"));
  }
  EXPECT_FALSE(space.exists("ran"));
  EXPECT_EQ(space.ok("git worktree list | wc -l"), "1\n");
  EXPECT_THAT(space.sh(R"("$BUILT/bin/lane" run -- touch ran)"), Exits(0));
  EXPECT_TRUE(space.exists("ran"));
}

TEST_F(WithoutAGuard, ACommandWithAKeyIsRefusedBeforeAnyVmStarts) {
  space.write(space.home() + "/policy.json",
              R"({"secrets": [{"name": "MADE_UP", "from": "env:MADE_UP", "commands": ["true"]}]})");
  const auto run = space.sh("lane run --vm --policy ~/policy.json -- true");
  EXPECT_THAT(run, Exits(125));
  EXPECT_THAT(run.err, HasSubstr("given MADE_UP run on the host under the guard, which needs Linux"));
}

TEST_F(WithoutAGuard, ExplainRulesOnGitButClaimsNothingOfAPath) {
  EXPECT_THAT(space.sh("lane explain git push").out, HasSubstr("refused"));
  const auto path = space.sh("lane explain path /etc/passwd");
  EXPECT_THAT(path, Exits(125));
  EXPECT_THAT(path.err, HasSubstr("only on Linux"));
}

TEST_F(WithoutAGuard, DoctorClaimsNoKernelLayerAndSaysWhereTheGuestToolsGo) {
  const auto before = space.sh("lane doctor");
  EXPECT_THAT(before, Exits(1));
  EXPECT_THAT(before.out, HasSubstr("fix: put a Linux build of them in " + guest_tools_place(space)));
  EXPECT_THAT(before.out, HasSubstr("fix: run each lane with --vm"));
  EXPECT_THAT(before.out, Not(HasSubstr("landlock")));
  add_guest_tools(space);
  EXPECT_THAT(space.sh("lane doctor").out, StartsWith("ok       install"));
}

TEST_F(WithoutAGuard, AnImageTakesItsGuestToolsFromTheNamedPlace) {
  EXPECT_THAT(space.sh("lane image layer ~/theirs.tar").err, HasSubstr(guest_tools_place(space)));
  add_guest_tools(space);
  space.ok(R"("$BUILT/bin/lane" image layer ~/ours.tar)");
  EXPECT_THAT(space.sh("lane image layer ~/theirs.tar && cmp ~/ours.tar ~/theirs.tar"), Exits(0));
}

}  // namespace
}  // namespace lanekeep::test
