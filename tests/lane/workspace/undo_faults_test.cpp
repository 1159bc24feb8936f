// Whatever the point of a kill or a full disk, apply, undo and redo lose nothing and can be repeated.
// A sample of the points is tried, or every one if LANEKEEP_TEST_EVERY_POINT is set.
#ifdef __linux__
#include "tests/lane/workspace/undo_space.hpp"
#include "tests/support/faults.hpp"

namespace lanekeep::test {
namespace {

struct FaultCase {
  const char* name;
  bool in_vm;
  const char* before;  // What is done once the lane has run.
  const char* command;
  const char* reverse;  // Brings back the state from before `command`; empty if nothing does.
};

constexpr auto kFaultCases = std::to_array<FaultCase>({
    {"Undo", false, "true", "lane undo one", "lane redo one"},
    {"UndoUnowned", false, "true", "lane undo one --unowned", "lane redo one"},
    {"Redo", false, "lane undo one", "lane redo one", "lane undo one"},
    {"RedoOfTwo", false, "lane undo one --unowned; lane undo one", "lane redo one",
     "lane undo one --unowned; lane undo one"},
    {"Apply", true, "lane undo one --unowned", "lane apply one", ""},
    {"UndoInResult", true, "true", "lane undo one --unowned", "lane redo one"},
    {"RedoInResult", true, "lane undo one --unowned", "lane redo one", "lane undo one --unowned"},
    {"UndoApplied", true, "lane undo one --unowned; lane apply one", "lane undo one", "lane redo one"},
});

class UndoFaults : public ::testing::TestWithParam<std::tuple<FaultCase, Fault>> {};
INSTANTIATE_TEST_SUITE_P(
    , UndoFaults, ::testing::Combine(::testing::ValuesIn(kFaultCases), ::testing::ValuesIn(kAllFaults)),
    [](const auto& row) { return std::get<0>(row.param).name + name_of_fault(std::get<1>(row.param)); });

TEST_P(UndoFaults, LoseNothingAndLeaveTheCommandRepeatable) {
  const auto& tried = std::get<0>(GetParam());
  const auto fault = std::get<1>(GetParam());
  UndoSpace space;
  space.ok("echo .env >>.git/info/exclude; echo old >.env");
  const std::string work = "echo lane >>README.md; rm src/main.c; mkdir src/new; echo lane >src/new/a";
  if (tried.in_vm) {
    space.run_as_vm_lane("--own src", work, 1);
  } else {
    space.run_lane("--own src", work + "; echo lane >.env", 1);
  }
  space.ok(tried.before);
  const auto old_tree = space.listing(), old_standing = space.standing();
  const auto all_of_it = [&] {
    return space.listing() + space.standing() + space.reversals() +
           space.ok(
               "cd $LANEKEEP_HOME; find journals lanes/one -name '*draft*' -o -name '*.unrecorded' -o -name "
               "plan -o "
               "-name 'before-undo*' -o -path 'lanes/one/result/*' 2>/dev/null | sort");
  };
  space.ok(concat("cp -a ../state ../state.saved; cp -a . ../repo.saved; ", tried.command));
  const auto new_tree = space.listing(), expected = all_of_it();
  space.ok(
      "rm -rf ../state; mv ../state.saved ../state; find . -mindepth 1 -delete; cp -a ../repo.saved/. .; rm "
      "-rf ../repo.saved");

  const Sweep sweep{
      .command = tried.command,
      .fault = fault,
      .sample = variable("LANEKEEP_TEST_EVERY_POINT").empty() ? 2U : 0U,
      .seed = static_cast<unsigned>(std::strlen(tried.name)) * 8 + static_cast<unsigned>(fault)};
  const auto points = sweep_faults(space, sweep, [&](const Struck& struck) {
    // With a process and a disk left to do it, the tree is whole before any other command runs.
    if (fault != Fault::kKillAll && fault != Fault::kFullFromThenOn) {
      EXPECT_THAT(space.listing(), ::testing::AnyOf(old_tree, new_tree));
    }
    if (fault == Fault::kFullOnce && contains(struck.ran.err, "nothing was")) {
      EXPECT_EQ(space.listing() + space.standing(), old_tree + old_standing);
    }
    EXPECT_THAT(space.sh(tried.command), Exits(0));
    EXPECT_EQ(all_of_it(), expected);
    if (*tried.reverse == '\0') return;
    EXPECT_THAT(space.sh(tried.reverse), Exits(0));
    EXPECT_EQ(space.listing() + space.standing(), old_tree + old_standing);
  });
  RecordProperty("points", static_cast<int>(points));
}

TEST(ApplyFaults, AFailedFlushOfTheJournalIsReportedAsWhatItLeft) {
  UndoSpace space;
  space.run_as_vm_lane("", "echo lane >new");
  const auto is_of_the_journal = [](const std::string& call) {
    return contains(call, " fsync ") && contains(call, "/journals/");
  };
  sweep_faults(space, {.command = "lane apply one", .only = is_of_the_journal},
               [&](const Struck& struck) { EXPECT_EQ(space.exists("new"), struck.ran.status == 0); });
}

}  // namespace
}  // namespace lanekeep::test
#endif
