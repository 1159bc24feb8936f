// Each way to install runs `lane claude` for an ordinary user, with neither the checkout nor its build in
// sight. Each test seals its process's network, so ctest must run them apart.
#include "common/sys/quote.hpp"
#include "tests/install/support/installed.hpp"
#include "tests/support/lane_space.hpp"

namespace lanekeep::test {
namespace {

class InstalledClaude : public ::testing::Test {
 protected:
  void SetUp() override {
    if (variable("LANEKEEP_TEST_AGENTS").empty() && !in_ci())
      GTEST_SKIP() << "the agent programs are installed by ./dev test";
    space.timeout = std::chrono::minutes(5);
  }

  void use(const std::string& prefix) {
    use_install(space, prefix);
    EXPECT_TRUE(use_claude(space, prefix));
  }

  LaneSpace space{User::kOrdinary};
};

TEST_F(InstalledClaude, FromTheTarball) {
  if (!can_make_packages()) GTEST_SKIP() << "packages are made on Debian or Ubuntu";
  space.ok(concat("cd; tar -xf ", packages().tarball, "; mv lanekeep-* 'my tools'"));
  use(space.home() + "/my tools");
}

TEST_F(InstalledClaude, FromTheFilesOfTheDeb) {
  if (!can_make_packages()) GTEST_SKIP() << "packages are made on Debian or Ubuntu";
  space.ok(concat("dpkg-deb --extract ", packages().deb, " ../root"));
  use(space.root() + "/root/usr");
}

// It builds the latest commit, and removes the clone before the install is used.
TEST_F(InstalledClaude, FromAGitUrl) {
  const auto script =
      concat("umask 022; git clone -q ", shell_quote("file://" + source_path("")),
             " clone; cd clone; ./dev setup; cmake --install build --prefix ../prefix; cd ..; rm -rf clone");
  must(output_of({.argv = {"bash", "-ec", script}, .folder = space.root()}));
  use(space.root() + "/prefix");
}

}  // namespace
}  // namespace lanekeep::test
