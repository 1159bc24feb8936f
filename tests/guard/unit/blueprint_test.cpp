#include "guard/blueprint.hpp"
#include "common/wire/json.hpp"
#include "guard/cli/options.hpp"
#include "tests/support/workspace.hpp"

namespace lanekeep::guard {
namespace {

using test::must;

TEST(GuardOptions, FlagsEndWhereTheCommandStarts) {
  const auto options = must(parse_options(
      {"--profile=Locked", "--write", "a", "--write", "b", "--memory", "1 GiB", "make", "--read", "--"}));
  EXPECT_EQ(options.boundary.profile, wire::Profile::kLocked);
  EXPECT_THAT(options.boundary.write, test::ElementsAre("a", "b"));
  EXPECT_EQ(options.boundary.limits.memory, 1U << 30);
  EXPECT_THAT(options.command, test::ElementsAre("make", "--read", "--"));
}

TEST(GuardOptions, ASlipIsNamedWithItsFix) {
  const std::vector<std::pair<Strings, std::string>> slips{
      {{}, "no command"},
      {{"--wirte", "a", "true"}, "did you mean --write"},
      {{"--read", "--", "true"}, "--read needs a value"},
      {{"--hide=", "true"}, "--hide needs a value"},
      {{"--json=yes", "true"}, "takes no value"},
      {{"--profile", "open", "true"}, "locked, standard or compat"},
      {{"--processes", "-1", "true"}, "not a whole number"},
      {{"--timeout", "soon", "true"}, "--timeout: "},
  };
  for (const auto& [words, reason] : slips)
    EXPECT_THAT(test::error_of(parse_options(words)), test::HasSubstr(reason));
}

TEST(GuardView, TheDeepestEntryDecidesByWholeNames) {
  View view;
  view.put("/a", {.kind = Kind::kWritable, .source = "/a"});
  view.put("/a/b/c/.git", {.kind = Kind::kGitFolder});
  view.put("/a-b", {.kind = Kind::kHidden});
  EXPECT_TRUE(view.is("/a/b/c/.gitignore", Kind::kWritable));
  EXPECT_TRUE(view.is("/a/b/c/.git/HEAD", Kind::kGitFolder));
  EXPECT_EQ(view.governing("/ab"), nullptr);
  EXPECT_TRUE(view.shows_something_within("/a/b"));
  EXPECT_FALSE(view.shows_something_within("/a/bc"));
  EXPECT_THAT(folders_to_pin(view), test::ElementsAre("/a/b", "/a/b/c"));
}

TEST(GuardContract, NoProtectionIsEnforcedWithoutSomethingThatEnforcesIt) {
  const test::Workspace space;
  space.ok("git init -q");
  const Request request{.command = {"true"}, .environment = space.environment, .worktree = space.repo()};
  for (const bool namespaces : {false, true}) {
    for (const int abi : {0, 1, 2, 6, 9}) {
      const Features features{namespaces, namespaces, namespaces, namespaces, true, abi};
      const auto contract = contract_of(must(make_blueprint(request, features, {"/h", "/t"}, {})));
      const auto json = wire::encode(contract);
      EXPECT_EQ(json["git"]["status"], namespaces ? "enforced" : "off");
      EXPECT_EQ(json["sockets"]["status"] == "enforced", abi == 9);
      EXPECT_EQ(json["files"]["status"], namespaces ? "enforced" : abi >= 2 ? "partial" : "off");
      for (const auto& row : contract)
        EXPECT_EQ(row.by.empty(), row.status == wire::Status::kOff) << row.name;
      EXPECT_EQ(wire::describe(must(wire::decode_contract(json))), wire::describe(contract));
    }
  }
}

}  // namespace
}  // namespace lanekeep::guard
