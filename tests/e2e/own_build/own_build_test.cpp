#include <thread>

#include "common/sys/quote.hpp"
#include "tests/support/workspace.hpp"

namespace lanekeep::test {
namespace {

TEST(OrdinaryWork, ThisProjectBuildsAndPassesItsUnitTestsInALane) {
  Workspace space;
  space.timeout = std::chrono::minutes(25);
  space.ok(concat("git -C ", shell_quote(source_path("")), " archive HEAD | tar -x --no-same-owner\n",
                  "git init -q && git add -A && git commit -qm lanekeep"));

  const auto jobs = std::thread::hardware_concurrency();
  const auto work = concat("cmake --preset release -DCMAKE_BUILD_TYPE=None && ninja -C build -j ", jobs,
                           " unit_tests && ctest --preset release -L unit --no-tests=error -j ", jobs);
  const auto run = space.sh("lane run --allow-empty -- sh -c " + shell_quote(work));

  EXPECT_THAT(run, Exits(0));
  EXPECT_THAT(run.out, HasSubstr("100% tests passed"));
  EXPECT_THAT(run.err, HasSubstr("PASS: 0 changed path(s)"));
}

}  // namespace
}  // namespace lanekeep::test
