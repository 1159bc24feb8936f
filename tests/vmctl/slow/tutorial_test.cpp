// The tutorial, with the step that needs a VM.
#include "tests/support/tutorial.hpp"

#include "tests/vmctl/support/vm_space.hpp"

namespace lanekeep::test {
namespace {

class TutorialWithAVm : public NeedsVm, public ::testing::WithParamInterface<User> {};
FOR_EACH_USER(TutorialWithAVm);

TEST_P(TutorialWithAVm, RunsAndAFailedLaneThereCanBeMended) {
  VmSpace space(GetParam());
  space.use_own_cache();
  EXPECT_THAT(space.ok(tutorial_script(VmBlocks::kIncluded) + R"sh(
    fails() { s=0; "$@" || s=$?; test $s = 1; }
    fails lane run --vm --name more --own src -- sh -c 'echo again >~/word; echo oops >notes.txt; touch deps.new'
    fails lane resume more -- sh -c 'echo "echo $(cat ~/word)" >>src/greet.sh'
    fails lane amend more --own deps.new
    lane undo more --unowned
    lane apply more
    sh src/greet.sh | grep again
    lane undo more
    sh src/greet.sh; cat notes.txt; git status --short)sh"),
              ::testing::EndsWith("\nhello\ngoodbye\nplease\nthanks\nMy own idea.\n?? notes.txt\n"));
}

}  // namespace
}  // namespace lanekeep::test
