// `lane commit` for a lane that ran in a real VM.
#include "common/sys/path.hpp"
#include "tests/support/git_canaries.hpp"
#include "tests/vmctl/support/vm_space.hpp"

namespace lanekeep::test {
namespace {

using VmCommit = NeedsVm;

TEST_F(VmCommit, BeforeApplyIsTestedInAVmAndNeitherItNorUndoTouchesTheCheckout) {
  const VmSpace space;
  const auto hosts_boot = std::string(trim(space.ok("cat /proc/sys/kernel/random/boot_id")));
  space.write("../p.json", concat(R"({"tests": ["test -e new", "test ! -e dirty", "grep -v )", hosts_boot,
                                  R"( /proc/sys/kernel/random/boot_id"]})"));
  space.ok("touch dirty; lane run --vm --name a --policy ../p.json -- sh -c 'echo x >new; rm README.md'");
  space.ok("lane commit a --brief-met -m text >&2");
  EXPECT_EQ(space.ok("git status --porcelain; git diff --name-status main lane/a"),
            "?? dirty\nD\tREADME.md\nA\tnew\n");
  EXPECT_EQ(space.ok("lane show a --json | jq -r .state"), "completed\n");
  EXPECT_THAT(space.remains(), IsEmpty());

  // The operator's own file of that name and content is not the lane's to take back.
  EXPECT_THAT(space.sh("echo x >new; lane undo a"),
              IsRefusedWith("was committed to lane/a and never applied"));
  EXPECT_TRUE(space.exists("new"));
}

TEST_F(VmCommit, AfterApplyTakesTheWorkTreeAsItWasChecked) {
  const VmSpace space;
  space.ok("lane run --vm --name a -- sh -c 'echo x >new'; lane apply a; echo y >new");
  EXPECT_THAT(space.sh("lane commit a --brief-met -m text").out,
              HasSubstr("changed since they were checked"));
  space.ok("echo x >new; lane commit a --brief-met -m text >&2");
  EXPECT_EQ(space.ok("git status --porcelain; git show main:new"), "x\n");
}

TEST_F(VmCommit, NoCommandWakesACanaryOnTheHost) {
  for (const auto& git : {std::string("/usr/bin/git"), variable("LANEKEEP_TEST_NEW_GIT")}) {
    ASSERT_FALSE(git.empty() && in_ci()) << "LANEKEEP_TEST_NEW_GIT is not set";
    if (git.empty()) continue;
    VmSpace space;
    space.environment["PATH"] =
        concat(space.install().bin(""), ':', parent_of(git), ':', space.environment["PATH"]);
    plant_git_canaries(space);
    expect_no_command_wakes_a_canary(space, "--vm");
  }
}

}  // namespace
}  // namespace lanekeep::test
