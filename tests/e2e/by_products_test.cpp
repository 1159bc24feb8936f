// A tool's cache is not the lane's work, and a forged one gains a lane nothing.
#include "tests/lane/gate/gate_space.hpp"

namespace lanekeep::test {
namespace {

const std::string kCacheMaker = R"(cache() {
  mkdir -p $1; echo '*' >$1/.gitignore; echo data >$1/data
  echo 'Signature: 8a477f597d28d172789f06886806bc55' >$1/CACHEDIR.TAG
}; echo more >>src/main.c; )";

class ByProducts : public ::testing::TestWithParam<User> {
 protected:
  GateSpace space{GetParam()};
};
FOR_EACH_USER(ByProducts);

TEST_P(ByProducts, AreListedAndReachNeitherTheGateNorTheCommit) {
  for (const std::string kind : {"", "--worktree"}) {
    const auto name = "one" + kind.substr(0, 3);
    space.lane(name, "--own src " + kind,
               kCacheMaker +
                   "cache .pytest_cache; mkdir src/env; printf '# By uv\\r\\n*\\r\\n' >src/env/.gitignore;"
                   "echo 'home = /usr/bin' >src/env/pyvenv.cfg",
               R"("tests": ["test ! -e .pytest_cache -a ! -e src/env"])");
    EXPECT_EQ(space.last().at("by_products"), Json({".pytest_cache", "src/env"}));
    space.commit(name);
    EXPECT_EQ(space.ok("git show --format= --name-only " + (kind.empty() ? "HEAD" : "lane/" + name)),
              "src/main.c\n");
  }
  EXPECT_TRUE(space.exists("src/env/pyvenv.cfg"));
}

TEST_P(ByProducts, OneThatTheLaneDoesNotOwnLeavesTheCheckoutButIsNotLost) {
  space.lane("one", "--own src", kCacheMaker + "cache tests/plugins; echo evil >tests/plugins/conftest.py");
  EXPECT_EQ(space.last().at("exit"), 0);
  EXPECT_FALSE(space.exists("tests/plugins"));
  EXPECT_EQ(space.read(space.state() + "/lanes/one/by-products/1/tests/plugins/conftest.py"), "evil\n");
}

TEST_P(ByProducts, AMarkHidesNothingElse) {
  for (const auto* forgery :
       {"cache docs", "cache tools; rm tools/CACHEDIR.TAG", "cache tools; echo '!data' >>tools/.gitignore",
        "cache tools; echo Signature: 0 >tools/CACHEDIR.TAG", "cache .", "cache tools; echo new >beside",
        "cache tools; mv README.md tools/", "cache tools; ln -s tools link"}) {
    SCOPED_TRACE(forgery);
    const GateSpace fresh(GetParam());
    fresh.ok("mkdir docs; echo page >docs/page; git add docs; git commit -qm Docs");
    fresh.lane("one", "--own src", kCacheMaker + forgery);
    EXPECT_EQ(fresh.last().at("exit"), 1);
    EXPECT_EQ(fresh.ok("lane undo one >&2; git status --porcelain --ignored"), "");
  }
}

}  // namespace
}  // namespace lanekeep::test
