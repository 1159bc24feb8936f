// --hide and --show take globs, in every workspace.
#include "tests/e2e/copy/copy_space.hpp"

namespace lanekeep::test {
namespace {

// Prints the files that the lane can read the word from.
constexpr const char* kSearch = " -- sh -c 'grep -rls SECRET . --exclude-dir=.git | LC_ALL=C sort'";

class Hiding : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    space.add_dependencies();
    space.ok(
        R"(mkdir -p app/deep keys build; for f in .env .env.example app/deep/.env.local keys/a keys/README
                  do echo SECRET >$f; done)");
  }
  [[nodiscard]] std::string readable(const std::string& flags, const std::string& folder = ".") const {
    return space.ok(concat("cd ", folder, "; lane run --name a --allow-empty ", GetParam(), ' ', flags,
                           " -- sh -c 'cd $(git rev-parse --show-toplevel); grep -rls SECRET . "
                           "--exclude-dir=.git | LC_ALL=C sort';"
                           "lane discard a --force"));
  }
  void commit() const { space.ok("git add -A; git commit -qm Secrets"); }

  CopySpace space;
};
INSTANTIATE_TEST_SUITE_P(, Hiding, ::testing::Values("", "--worktree", "--copy"), [](const auto& flag) {
  return flag.param.empty() ? "InPlace" : flag.param.substr(2);
});

TEST_P(Hiding, AGlobHidesAndShowGivesBack) {
  commit();
  EXPECT_EQ(readable(""), "./.env\n./.env.example\n./app/deep/.env.local\n./keys/README\n./keys/a\n");
  EXPECT_EQ(readable("--hide '**/.env*' --hide keys"), "");
  EXPECT_EQ(readable("--hide '**/.env*' --show '**/*.example' --hide keys --show keys/README"),
            "./.env.example\n./keys/README\n");
  EXPECT_EQ(readable("--hide '**/.env*' --hide '../k*'", "app"), "");
  EXPECT_EQ(readable("--hide '*/.env*' --hide ../keys", "app"), "./.env\n./.env.example\n");
}

TEST_P(Hiding, APolicyCanSayTheSameAndShowNeedsApproval) {
  commit();
  space.write("../p.json", R"({"files": {"hide": ["**/.env*", "keys/*"], "show": ".env.example"}})");
  EXPECT_THAT(space.sh("lane run --policy ../p.json -- true").err, HasSubstr("even if it is hidden"));
  space.ok("lane approve plan ../p.json");
  EXPECT_EQ(readable("--policy ../p.json"), "./.env.example\n");
  EXPECT_THAT(space.ok("lane explain path app/deep/.env.local --policy ../p.json"), StartsWith("hidden"));
}

TEST_P(Hiding, SaysWhatHistoryStillHas) {
  const auto opening = [&] {
    return space
        .sh(concat("lane run --name a --allow-empty --hide '**/.env*' ", GetParam(),
                   " -- true; lane discard a"))
        .err;
  };
  EXPECT_THAT(opening(), Not(HasSubstr("history")));
  space.ok("git add .env; git commit -qm Oops");
  EXPECT_THAT(opening(), HasSubstr("from git's history: .env\n"));
  if (GetParam() == "--worktree") return;
  space.ok("git rm -q --cached .env; git commit -qm Gone");
  EXPECT_THAT(opening(), HasSubstr("from git's history: .env\n"));
}

TEST_P(Hiding, AGlobEntersAnIgnoredFolderOnlyIfItNamesIt) {
  if (GetParam() == "--worktree") return;  // It has none.
  space.ok("rm -r .env* app keys; echo SECRET | tee node_modules/dep/.env build/.env");
  EXPECT_EQ(readable("--hide '**/.env'"), "./build/.env\n./node_modules/dep/.env\n");
  EXPECT_EQ(readable("--hide '**/node_modules/**/.env'"), "./build/.env\n");
  EXPECT_EQ(readable("--hide 'build/*' --hide 'node_*'"), "");
}

TEST_P(Hiding, AFollowUpHidesWhatIsNewOrNewlyNamed) {
  commit();
  space.write("../p.json", R"({"files": {"hide": "keys/*"}})");
  space.ok(concat("lane approve plan ../p.json; lane run --name a --hide '**/.env*' ", GetParam(),
                  " -- touch new; echo SECRET >.env.new"));
  EXPECT_EQ(space.ok(concat("lane resume a --adopt --policy ../p.json", kSearch)), "");
}

TEST(HidingInACopy, AFileThatTheLaneMakesAtAHiddenPathStaysItsOwn) {
  const CopySpace space;
  space.ok("echo SECRET >.env; echo .env >>.git/info/exclude");
  space.ok(CopySpace::run("echo mine >.env; touch new", "--name a --hide .env"));
  const auto resumed = space.sh(CopySpace::resume("cat .env"));
  EXPECT_EQ(resumed.out, "mine\n");
  EXPECT_THAT(resumed.err, Not(HasSubstr("partial")));
  EXPECT_EQ(space.ok("lane apply a; cat .env"), "SECRET\n");
}

TEST(HidingInACopy, AHiddenFileIsAbsentIsNoDeletionAndCannotBeOverwritten) {
  const CopySpace space;
  space.add_dependencies();
  space.ok(
      "mkdir conf; echo SECRET | tee .env conf/.env node_modules/dep/.env; git add .env; git commit -qm Env; "
      "echo MORE >>.env");
  const std::string flags = "--name a --git private --hide '**/.env*' --hide node_modules/dep/.env";
  const auto ran =
      space.sh(CopySpace::run("ls -A conf; test ! -e .env; test ! -e node_modules/dep/.env; git status -s; "
                              "touch new; git add -A; git commit -qm Work;"
                              "echo bad | tee .env .env.later >/dev/null; rmdir conf; echo bad >conf",
                              flags));
  EXPECT_THAT(ran, Exits(0));
  EXPECT_EQ(ran.out, "");
  EXPECT_THAT(ran.err, HasSubstr("since these are hidden: .env, .env.later, conf"));
  EXPECT_EQ(space.ok("lane apply a; lane commit a --keep-commits >&2; cat .env conf/.env; git show --format= "
                     "--name-only lane/a"),
            "SECRET\nMORE\nSECRET\nnew\n");
}

TEST(HidingInACopy, ANameWithBracketsIsAPath) {
  const CopySpace space;
  space.ok("touch '[id].tsx' i.tsx");
  EXPECT_EQ(space.ok(CopySpace::run("ls *.tsx", "--allow-empty --hide '[id].tsx'")), "i.tsx\n");
}

}  // namespace
}  // namespace lanekeep::test
