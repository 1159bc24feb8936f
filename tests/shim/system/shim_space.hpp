// A workspace whose PATH leads to the shim, with the real git as `$REAL`.
#pragma once

#include "common/git/real_git.hpp"
#include "common/sys/path.hpp"
#include "common/wire/refusal.hpp"
#include "tests/support/workspace.hpp"

namespace lanekeep::test {

enum class Git { kSystem, kNewest };

class WithShim : public ::testing::TestWithParam<Git> {
 protected:
  void SetUp() override {
    real = must(git::find_real_git({{"PATH", space.environment["PATH"]}})).path;
    if (GetParam() == Git::kNewest) real = variable("LANEKEEP_TEST_NEW_GIT");
    ASSERT_FALSE(real.empty() && in_ci()) << "LANEKEEP_TEST_NEW_GIT is not set";
    if (real.empty()) GTEST_SKIP() << "LANEKEEP_TEST_NEW_GIT is not set";
    space.environment["GIT_CONFIG_NOSYSTEM"] = "1";
    space.init_repo();
    space.environment["REAL"] = space.environment["LANEKEEP_REAL_GIT"] = real;
    space.environment["SHIM"] = shim;
    space.environment["LANEKEEP_GIT_LOG"] = log;
    space.environment["PATH"].insert(0, parent_of(shim) + ':');
  }

  [[nodiscard]] std::vector<wire::Refusal> logged() const {
    std::vector<wire::Refusal> refusals;
    for (const auto& line : split(read_file(log).value_or(""), '\n'))
      refusals.push_back(must(wire::decode_refusal(line)));
    return refusals;
  }

  Workspace space;
  std::string real;
  std::string shim = space.install().libexec("git");
  std::string log = space.root() + "/refusals.jsonl";
};

#define FOR_EACH_GIT(Suite)                                                                              \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::Values(Git::kSystem, Git::kNewest), [](const auto& git) { \
    return git.param == Git::kSystem ? "SystemGit" : "NewestGit";                                        \
  })

}  // namespace lanekeep::test
