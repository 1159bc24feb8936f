#include "tests/guard/guarded.hpp"

namespace lanekeep::test {
namespace {

TEST(OwnBuild, ThisProjectBuildsAndPassesUnitTestsInALane) {
  Workspace space;
  space.timeout = std::chrono::minutes(25);
  space.init_repo();
  const auto script = concat(
      "set -e; cmake -G Ninja -B build -DCMAKE_BUILD_TYPE=None -S ", shell_quote(source_path("")),
      "; cmake --build build --target common_test; ctest --test-dir build --no-tests=error -R '^common[.]'");
  EXPECT_THAT(space.sh(guarded(script, "--read " + shell_quote(source_path("")))), Exits(0));
}

}  // namespace
}  // namespace lanekeep::test
