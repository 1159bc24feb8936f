// A boot that loses a race with the rest of the host.
#include "tests/support/canary.hpp"
#include "tests/vmctl/support/vm_space.hpp"

namespace lanekeep::test {
namespace {

using BootRace = NeedsVm;

TEST_F(BootRace, AVmWhoseSshPortWasTakenIsBootedOnceMore) {
  VmSpace space;
  const Canary taken;
  const std::string qemu(trim(space.ok("echo qemu-system-$(uname -m)")));
  const std::string real(trim(space.ok("command -v " + qemu)));
  // Each file in "clashes" gives one start of QEMU the port that is taken.
  space.fake(qemu, concat("case $* in *hostfwd*) for clash in ", space.root(), R"sh(/clashes/*; do
    rm "$clash" 2>/dev/null && for word; do
      shift; set -- "$@" "$(printf '%s\n' "$word" | sed 's/:[0-9]*-:22/:)sh",
                          taken.port(), R"sh(-:22/')"
    done; break
  done; esac; exec )sh",
                          real, R"sh( "$@")sh"));

  const auto twice = space.sh("mkdir -m 777 ../clashes; touch ../clashes/1 ../clashes/2; lane vm create");
  EXPECT_THAT(twice, Exits(125));
  EXPECT_THAT(space.remains(), IsEmpty());

  const auto once = space.sh("touch ../clashes/1; lane run --vm --read-only -- echo ran");
  EXPECT_THAT(once.err, ::testing::ContainsRegex("host forwarding rule.*trying once more"));
  EXPECT_EQ(once.out, "ran\n");
  EXPECT_THAT(space.remains(), IsEmpty());
}

}  // namespace
}  // namespace lanekeep::test
