// The guide, with the part that needs a VM.
#include "tests/support/guide.hpp"

#include "tests/vmctl/support/vm_space.hpp"

namespace lanekeep::test {
namespace {

class GuideWithAVm : public NeedsVm, public ::testing::WithParamInterface<User> {};
FOR_EACH_USER(GuideWithAVm);

TEST_P(GuideWithAVm, RunsFromStartToFinish) {
  VmSpace space(GetParam());
  space.use_own_cache();
  space.ok("lane image build");
  EXPECT_THAT(
      space.ok(guide_script(VmBlocks::kIncluded) + "sh src/greet.sh; cat notes.txt; git status --short"),
      ::testing::EndsWith("please\nhello\nAn idea of my own, not committed.\n?? notes.txt\n"));
}

}  // namespace
}  // namespace lanekeep::test
