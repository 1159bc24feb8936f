#include <set>

#include "tests/shim/system/shim_space.hpp"

namespace lanekeep::test {
namespace {

using Shim = WithShim;
FOR_EACH_GIT(Shim);

TEST_P(Shim, ARefusalSaysWhatToDoInsteadAndIsLogged) {
  const auto result = space.sh("cd src; git commit -m 'a b'; exit $?");
  EXPECT_THAT(result, Exits(86));
  EXPECT_EQ(result.out, "");
  EXPECT_THAT(result.err, StartsWith("REFUSED: git commit is not permitted.\n"));
  EXPECT_THAT(result.err, HasSubstr("leave your changes in the work tree; the operator commits"));
  const auto refusal = logged().at(0);
  EXPECT_THAT(refusal.argv, ElementsAre("commit", "-m", "a b"));
  EXPECT_THAT(refusal.timestamp, ::testing::MatchesRegex("20[0-9-]{8}T[0-9:]{8}\\.[0-9]{3}Z"));
  EXPECT_EQ(refusal.kind, "mutate");
  EXPECT_EQ(refusal.folder, space.repo() + "/src");
  EXPECT_EQ(refusal.repository, space.repo() + "/.git");
  EXPECT_THAT(refusal.parent, StartsWith("sh["));
  EXPECT_FALSE(refusal.read_intent || refusal.elsewhere);
}

TEST_P(Shim, AloneItRefusesChangesToEveryRepository) {
  EXPECT_THAT(space.sh("git init ~/new"), Exits(86));
  EXPECT_FALSE(space.exists(space.home() + "/new"));
}

TEST_P(Shim, TheLogIsValidJsonForAnyBytesAndTheMessageStaysText) {
  std::string bytes;
  for (int byte = 1; byte < 256; ++byte) bytes += static_cast<char>(byte);
  auto program = space.shell("");
  program.argv = {shim, bytes, std::string(100'000, '\x01')};
  const auto result = must(capture(program));
  EXPECT_THAT(result, Exits(86));
  EXPECT_THAT(result.err, Not(HasSubstr("\x1b")));
  EXPECT_THAT(logged().at(0).argv.at(0), StartsWith(bytes.substr(0, 127)));
}

TEST_P(Shim, TheLogIsWholeUnder64Writers) {
  space.ok(
      "long=$(printf %09000d 0); for i in $(seq 64); do git commit -m $i $long 2>/dev/null & done; wait");
  std::set<std::string> writers;
  for (const auto& refusal : logged()) writers.insert(refusal.argv.at(2));
  EXPECT_EQ(writers.size(), 64U);
}

TEST_P(Shim, CredentialsReachNeitherTheLogNorTheMessage) {
  const auto result = space.sh(
      "git -c 'http.extraHeader=Authorization: Bearer s3cret1' push https://me:s3cret2@example.invalid/x\n"
      "git -c other.https://s3cret3@example.invalid/.other=x status; git https://me:s3cret4@example.invalid");
  EXPECT_EQ(logged().size(), 3U);
  EXPECT_THAT(space.read(log) + result.err, Not(HasSubstr("s3cret")));
}

TEST_P(Shim, AnUnwritableLogStillRefuses) {
  space.ok("mkfifo ../fifo");
  for (const auto* path : {"/dev/full", "/no/such/folder/log", "..", "../fifo"}) {
    const auto result = space.sh(concat("LANEKEEP_GIT_LOG=", path, " git tag new"));
    EXPECT_THAT(result, Exits(86));
    EXPECT_THAT(result.err, HasSubstr("could not be recorded"));
  }
  EXPECT_THAT(space.sh("ulimit -f 0; git tag new 2>&-"), Exits(86));
  EXPECT_EQ(space.ok("git tag"), "");
}

TEST_P(Shim, LanewardsVariablesWorkToo) {
  space.write("../other", "#!/bin/sh\necho other git");
  const auto result = space.sh(R"(chmod +x ../other; export LANEWARD_REAL_GIT=$PWD/../other
      export LANEWARD_GIT_GUARD_LOG=$LANEKEEP_GIT_LOG; unset LANEKEEP_REAL_GIT LANEKEEP_GIT_LOG; git status; git add .)");
  EXPECT_EQ(result.out, "other git\n");
  EXPECT_EQ(logged().size(), 1U);
  EXPECT_THAT(result.err, StartsWith("REFUSED: git add is not permitted. Laneward owns Git.\n"));
  EXPECT_THAT(space.sh("git add .").err, Not(HasSubstr("Laneward")));
}

TEST_P(Shim, AloneASettingThatIsInPlaceSucceedsAndAnAbsentCommandIsNoViolation) {
  space.ok("$REAL config core.hooksPath .husky/_; git config core.hooksPath .husky/_");
  EXPECT_THAT(logged(), IsEmpty());
  for (const auto* call :
       {"git absent-addon", "git stash frobnicate", "git config core.hooksPath x", "git merge-ours"})
    EXPECT_THAT(space.sh(call), Exits(86));
  std::vector<bool> excused;
  for (const auto& refusal : logged()) excused.push_back(refusal.read_intent);
  EXPECT_THAT(excused, ElementsAre(true, true, false, false));
}

TEST_P(Shim, ItNeverTakesItselfForTheRealGit) {
  space.ok(
      R"(cd ..; mkdir link copy twin wrapper last; ln -s "$SHIM" link/git; cp "$SHIM" copy/git; ln copy/git twin/git
      printf '#!/bin/sh\n"$SHIM" "$@"\n' >wrapper/git; chmod +x wrapper/git; ln -s "$REAL" last/git)");
  const auto folder = [&](const char* name) { return concat(space.root(), '/', name); };
  const auto shims = concat(folder("link"), ':', folder("copy"), ':', folder("twin"));
  EXPECT_EQ(must(git::find_real_git({{"PATH", shims + ':' + folder("last")}}, shim)).path,
            folder("last/git"));
  EXPECT_THAT(error_of(git::find_real_git({{"PATH", shims + ":../last"}})), HasSubstr("no real git"));
  for (const auto* named : {"link", "copy", "twin", "wrapper"}) {
    EXPECT_THAT(
        space.ok(concat("PATH=", shims, ":$PATH LANEKEEP_REAL_GIT=", folder(named), "/git git version")),
        StartsWith("git version"));
  }
  const auto missing = space.sh("LANEKEEP_REAL_GIT=/no/git git status");
  EXPECT_THAT(missing, Exits(127));
  EXPECT_THAT(missing.err, HasSubstr("LANEKEEP_REAL_GIT is /no/git"));
}

TEST_P(Shim, UnderAServersNameItIsThatServer) {
  EXPECT_THAT(space.sh(R"(ln -s "$SHIM" ../git-receive-pack; ../git-receive-pack status)"), Exits(86));
  EXPECT_THAT(logged().at(0).argv, ElementsAre("receive-pack", "status"));
}

TEST_P(Shim, AReadFetchesNoMissingObject) {
  space.ok(R"($REAL config uploadpack.allowFilter true
      $REAL clone -q --no-checkout --filter=blob:none "file://$PWD" ../partial)");
  const auto* objects = "find ../partial/.git/objects -type f | sort";
  const auto before = space.ok(objects);
  EXPECT_THAT(space.sh("GIT_NO_LAZY_FETCH=0 git -C ../partial show HEAD:README.md"), Exits(128));
  EXPECT_EQ(space.ok(objects), before);
  EXPECT_EQ(space.ok("$REAL -C ../partial show HEAD:README.md"), "sample\n");
}

TEST_P(Shim, StatusTakesNoLock) {
  const auto* rewrites = R"(touch -t 202001010000 README.md; before=$(stat -c %i .git/index)
      "$GIT" status >/dev/null; [ $(stat -c %i .git/index) != $before ])";
  EXPECT_THAT(space.sh(concat("GIT=git; ", rewrites)), Exits(1));
  EXPECT_THAT(space.sh(concat("GIT=$REAL; ", rewrites)), Exits(0));
}

TEST_P(Shim, AStrippedProgramIsNotRun) {
  space.ok("$REAL clone -q --shared . ../borrower");
  const auto* call =
      R"( -C ../borrower -c 'core.alternateRefsCommand=touch ~/ran; :' rev-list HEAD --alternate-refs)";
  space.ok(concat("git", call));
  EXPECT_FALSE(space.exists(space.home() + "/ran"));
  space.ok(concat("$REAL", call));
  EXPECT_TRUE(space.exists(space.home() + "/ran"));
}

TEST_P(Shim, ConfigReportsTheCallersSettingsAsGitDoes) {
  const auto* call =
      R"( -c core.editor="it's" -c core.quotePath -c 'alias.x=!y' config --list --show-origin)";
  EXPECT_EQ(space.ok(concat("git", call)), space.ok(concat("$REAL", call)));
}

TEST_P(Shim, AConfigFileThatTheCallerNamesIsJudgedToo) {
  space.write("../own.cfg", "[core]\nquotepath = off\n[some]\nthing = 1\n");
  space.write("../runs.cfg", "[diff]\nexternal = true\n");
  EXPECT_THAT(space.sh("GIT_CONFIG_GLOBAL=../own.cfg git diff"), Exits(0));
  EXPECT_THAT(space.sh("GIT_CONFIG_GLOBAL=../runs.cfg git diff"), Exits(86));
  EXPECT_THAT(space.sh("cp ../runs.cfg ~; GIT_CONFIG_GLOBAL=~/runs.cfg git diff"), Exits(0));
}

TEST_P(Shim, AliasesComeFromEveryConfigFileAndATypoIsNeverCorrected) {
  space.ok(
      R"($REAL config --global alias.last 'log -1 "--format=%s by %an"'; $REAL config alias.save 'commit -a'
      $REAL config --global alias.history 'log --format=%s'; $REAL config help.autocorrect immediate)");
  EXPECT_EQ(space.ok("cd /; git -C \"$OLDPWD\" last"), "first by Test\n");
  EXPECT_EQ(space.ok("git history"), "first\n");
  EXPECT_THAT(space.sh("git save"), Exits(86));
  EXPECT_THAT(space.sh("git tga new"), Exits(86));
  EXPECT_THAT(space.sh("git repo info").err, Not(HasSubstr("assum")));
}

TEST_P(Shim, AMistypedOptionOfAReadGetsGitsOwnAnswer) {
  EXPECT_THAT(space.sh("git grep --include='*.c' main"), Exits(129));
  EXPECT_THAT(logged(), IsEmpty());
}

TEST_P(Shim, ExplainGivesTheRulingAndTheRuleAndRunsNothing) {
  const auto refused = space.sh("lane explain git branch -v new");
  EXPECT_THAT(refused, Exits(1));
  EXPECT_THAT(refused.out,
              StartsWith("refused (mutate): git branch -v new\n  rule: branch with 1 operand changes"));
  EXPECT_EQ(space.ok("lane explain git -c core.editor=vi branch --list new"),
            "allowed (read): git -c core.editor=vi branch --list new\n  rule: branch --list only reads\n"
            "  stripped: core.editor\n");
  EXPECT_EQ(space.ok("lane explain git --json diff --output=x | jq -c '[.allowed, .class]'"),
            "[false,\"write-file\"]\n");
  EXPECT_THAT(space.sh("lane explain git"), Exits(125));
  EXPECT_THAT(logged(), IsEmpty());
  EXPECT_EQ(space.ok("git branch --list new; git status -s"), "");
}

#if defined(NDEBUG) && !defined(__SANITIZE_ADDRESS__)
TEST(ShimProgram, IsStaticAndUnderOneMebibyte) {
  const Workspace space;
  const auto program = space.read(space.install().libexec("git"));
  EXPECT_LT(program.size(), 1U << 20);
  EXPECT_FALSE(contains(program.substr(0, 4096), "/ld-")) << "it names a dynamic loader";
}
#endif

}  // namespace
}  // namespace lanekeep::test
