// What a lane's opening must not leave unsaid: secret files in reach, and a glob that could mean two places.
#include "tests/support/lane_space.hpp"

namespace lanekeep::test {
namespace {

class SecretFiles : public ::testing::Test {
 protected:
  SecretFiles() {
    space.ok(
        "printf '.env\\n/local/\\n' >>.gitignore; echo A= >.env.example; git add -A; git commit -qm More");
  }

  // Checks the `secrets` row against what the lane could in fact read of `file`.
  Captured expect_readable(bool readable, const std::string& start, const std::string& file) const {
    auto ran =
        space.sh(concat(start, " --json -- sh -c 'grep -q canary ", file, " && echo has-$((6 * 7)); true'"));
    EXPECT_EQ(contains(ran.err, "has-42"), readable) << start << '\n' << ran.err;
    EXPECT_EQ(must(parse_json(ran.out))["contract"]["secrets"]["status"], readable ? "partial" : "enforced")
        << start << '\n'
        << ran.err;
    EXPECT_EQ(contains(ran.err, "--hide "), readable) << start << '\n' << ran.err;
    return ran;
  }

  LaneSpace space;
};

TEST_F(SecretFiles, ContractIsPartialWhileOneCanBeRead) {
  space.ok("mkdir src/.env; ln -s ~/private src/outside.env; echo canary >~/private");
  expect_readable(false, "lane run", "src/outside.env");

  space.ok("echo canary | tee .env src/id_rsa 'src/Prod 1.ENV'; git add src/id_rsa; git commit -qm Key");
  const auto ran = expect_readable(true, "cd src; lane run", "../.env");
  EXPECT_THAT(ran.err, HasSubstr("partial   secrets: the lane can read .env, src/Prod 1.ENV, src/id_rsa ("));
  const std::string flags = "--hide ../.env --hide 'Prod 1.ENV' --hide id_rsa";
  EXPECT_THAT(ran.err, HasSubstr(flags));
  expect_readable(false, "cd src; lane run " + flags, "../.env id_rsa Prod*");
  expect_readable(true, "lane run --hide src", ".env");
  expect_readable(false, "lane run --hide src --hide .env", ".env src/id_rsa");
}

TEST_F(SecretFiles, OwnWorkTreeHasOnlyThoseThatAreTrackedOrCarried) {
  space.ok("mkdir local; echo canary | tee .env local/db.env");
  expect_readable(false, "lane run --worktree", ".env local/db.env");
  for (const std::string carried : {".env", "local"}) {
    const auto policy = "../policy-" + carried;
    space.write(policy, concat(R"({"carry": [")", carried, "\"]}"));
    space.ok("lane approve plan " + policy);
    const auto start = "lane run --worktree --policy " + policy;
    expect_readable(true, start, ".env local/db.env");
    expect_readable(false, concat(start, " --hide ", carried), ".env local/db.env");
  }
}

TEST_F(SecretFiles, OneThatIsNamedOrMadeLaterCounts) {
  space.ok("mkdir ~/keys; echo canary >~/keys/id_ed25519");
  expect_readable(true, "lane run --read ~/keys", space.home() + "/keys/id_ed25519");
  expect_readable(false, "lane run --name first", ".env");
  space.write(".env", "canary");
  expect_readable(true, "lane resume first", ".env");
}

class Subfolder : public ::testing::Test {
 protected:
  Subfolder() {
    space.ok("mkdir -p web/src docs; echo 1 | tee web/src/f docs/f; git add -A; git commit -qm More");
  }
  [[nodiscard]] Captured in_web(const std::string& script) const { return space.sh("cd web; " + script); }

  LaneSpace space;
};

TEST_F(Subfolder, GlobThatCouldMeanEitherPlaceKeepsItsMeaningAndIsWarnedOf) {
  const auto ran = in_web("lane run --own . -- sh -c 'echo 2 >>../docs/f'");
  EXPECT_THAT(ran, Exits(0));
  EXPECT_THAT(ran.err, ::testing::ContainsRegex("WARNING: --own \\. .* --own '\\*\\*' .* --own web\n"));
  for (const std::string glob : {"src", "src/**", "*.c", "./docs", "new.txt"})
    EXPECT_THAT(in_web("lane brief --own '" + glob + '\'').err, HasSubstr("WARNING: --own")) << glob;
  for (const std::string glob : {"web", "web/src/**", "docs", "**"})
    EXPECT_EQ(in_web("lane brief --own '" + glob + '\'').err, "") << glob;
  EXPECT_EQ(space.sh("lane brief --own .").err, "");

  EXPECT_THAT(in_web("lane amend last --own src").err, HasSubstr("write --own web/src"));
  EXPECT_THAT(in_web("lane gate commit last --accept src/f").err, HasSubstr("write --accept web/src/f"));
}

TEST_F(Subfolder, TerminalIsAskedBeforeAnythingRuns) {
  for (const bool confirmed : {false, true}) {
    UserTerminal terminal(space.shell("cd web; exec lane run --own . -- touch made"));
    terminal.wait_for("[y/N]");
    terminal.type(confirmed ? "y\n" : "\n");
    EXPECT_EQ(terminal.finish(), confirmed ? 0 : 125) << terminal.screen();
    EXPECT_EQ(space.exists("web/made"), confirmed);
  }
}

}  // namespace
}  // namespace lanekeep::test
