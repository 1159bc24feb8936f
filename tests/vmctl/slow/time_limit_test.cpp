// A VM lives for one time limit, which its commands share.
#include "tests/vmctl/support/vm_space.hpp"

namespace lanekeep::test {
namespace {

using TimeLimit = NeedsVm;

TEST_F(TimeLimit, WhatTheSetupUsedIsNotGivenToTheCommandAgain) {
  const VmSpace space;
  // Whole minutes count, so ten seconds are left for a command that needs thirty.
  space.write("../p.json", R"({"setup": "sleep 60", "limits": {"time": "70s"}})");
  EXPECT_THAT(space.sh("lane run --vm --allow-empty --policy ../p.json -- sleep 30"), Exits(124));
  EXPECT_THAT(space.sh("lane run --vm --allow-empty --timeout 70s -- sleep 30"), Exits(0));
}

}  // namespace
}  // namespace lanekeep::test
