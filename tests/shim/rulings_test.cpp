#include <random>

#include "common/wire/json.hpp"
#include "shim/quoting.hpp"
#include "shim/refusing.hpp"
#include "tests/support/workspace.hpp"

namespace lanekeep::test {
namespace {

using shim::Kind;

struct FixedLookups final : shim::Lookups {
  git::Settings stored{{"alias.ci", "commit"},         {"alias.wipe", "!git reset --hard"},
                       {"alias.lg", "log --oneline"},  {"alias.l", "lg -3"},
                       {"alias.br", "branch"},         {"alias.loop", "loop"},
                       {"alias.status", "reset"},      {"alias.open", "log 'x"},
                       {"alias.Wide.command", "diff"}, {"alias.ext", "-c diff.external=x diff"}};
  bool known_version = true;
  int asked = 0;

  git::Settings stored_settings(const shim::Invocation&) override { return ++asked, stored; }
  git::Settings named_settings(const shim::Invocation&) override { return {}; }
  bool knows_every_option() override { return ++asked, known_version; }
  std::string current_branch(const shim::Invocation&) override { return ++asked, "main"; }
};

shim::Decision decided(const Strings& words, const Environment& environment = {}, FixedLookups lookups = {}) {
  return shim::decide(words, environment, std::nullopt, lookups);
}

shim::Decision decided(const char* line, const Environment& environment = {}, FixedLookups lookups = {}) {
  return decided(shim::split_alias(line), environment, std::move(lookups));
}

void expect_all(Kind kind, std::initializer_list<const char*> lines) {
  for (const auto* line : lines) {
    const auto decision = decided(line);
    EXPECT_EQ(name_of(decision.ruling.kind), name_of(kind)) << line << ": " << decision.ruling.rule;
    EXPECT_EQ(decision.allowed, kind == Kind::kRead) << line;
  }
}

// The labels are model-labelled, and were checked against the effects of git 2.39 and 2.56.
TEST(Rulings, EveryLabelledCallIsPassedOrRefusedAsLabelled) {
  const auto lines = split(must(read_file(source_path("tests/shim/git_calls.jsonl"))), '\n');
  ASSERT_GT(lines.size(), 800U);
  for (auto line : lines) {
    if (const auto at = line.find("{TMP}"); at != std::string::npos) line.replace(at, 5, "/tmp");
    const auto row = nlohmann::json::parse(line);
    const auto words = row.at("argv").get<Strings>();
    const auto decision = decided(words, row.value("env", Environment{}));
    EXPECT_EQ(decision.allowed, row.at("class") == "read") << line << ": " << decision.ruling.rule;
    EXPECT_EQ(shim::masked(words), words) << "nothing here is a credential";
  }
}

TEST(Rulings, OptionsMeanWhatGitTakesThemToMean) {
  expect_all(Kind::kRead, {"branch -d --no-delete",
                           "branch --no-list --list new",
                           "branch --contains HEAD new",
                           "branch -r origin",
                           "branch --sort -d",
                           "branch --no-mer main new",
                           "branch --form -D",
                           "tag --format -d",
                           "tag -n3 new",
                           "clean -f --no-dry-run -n",
                           "clean -e x -fn",
                           "hash-object --path -w file",
                           "hash-object -- -w",
                           "grep -e -O x",
                           "grep -3n x",
                           "grep -f -Ox",
                           "config --get --no-get user.name",
                           "config --default -e a.b",
                           "fsck --lost-found --no-lost",
                           "apply --apply --no-apply --check p",
                           "apply -3 --stat p",
                           "archive -o x --no-output HEAD",
                           "fast-export --refspec --export-marks=x",
                           "merge-file -qp a b c",
                           "notes --ref add",
                           "commit-graph --object-dir write verify",
                           "symbolic-ref -m x HEAD",
                           "log -S --output=x",
                           "log --oneline -- --output=x",
                           "diff --output-indicator-new=x"});
  expect_all(Kind::kMutate, {"branch --points-at HEAD --no-points-at new",
                             "branch -D --no-delete topic",
                             "branch --del topic",
                             "branch --delete-merged main",
                             "branch --end-of-options --list",
                             "branch -- -l",
                             "tag -l -d v1",
                             "config --get --no-get a.b c",
                             "config -f --get a.b c",
                             "config --get --unset a.b",
                             "clean --excl -n -f",
                             "hash-object -t -- -w file",
                             "apply -3 --check p",
                             "apply --check --no-check p",
                             "apply --exclude --check p",
                             "merge-tree --merge-base a b c",
                             "merge-tree --stdin a b c",
                             "stash -- list",
                             "notes --r list add",
                             "update-index --refresh file",
                             "reflog write a b c d"});
  expect_all(
      Kind::kWriteFile,
      {"archive --prefix -o x HEAD", "format-patch --to --stdout -1", "format-patch --std -1",
       "format-patch --stdout --no-stdout -1", "format-patch --stdout --output=x", "merge-file -L -p a b c",
       "blame -- file --output=x", "stash list -- --output=x", "log --decorate-refs -S --output=x",
       "log -S --decorate-refs x -S --output=x", "fast-export --output=x HEAD", "fsck --l"});
  expect_all(Kind::kExec,
             {"grep ( -e a ) -Ox", "grep -2Ox a", "grep --op=x a", "help -w log", "bisect view"});
  expect_all(Kind::kNetwork, {"ls-remote origin --get-url", "ls-remote --sort --get-url", "remote show -- -n",
                              "ls-remote -h", "archive --prefix --remote=origin HEAD"});
  expect_all(Kind::kUnknown,
             {"tag -n-1 new", "tag -n4294967295 new", "grep --co 1 x", "remote -", "--super-prefix x log"});
}

TEST(Rulings, AskingForHelpIsARead) {
  expect_all(Kind::kRead,
             {"commit -h", "push --help", "rebase -h", "-h", "--help log", "--html-path commit", "-C"});
  expect_all(Kind::kMutate, {"commit -m -h", "commit -a --help"});
}

TEST(Rulings, AnAliasIsJudgedByWhatItExpandsTo) {
  expect_all(Kind::kRead, {"lg", "LG", "l -p", "br", "Wide", "status", "-c alias.ci=status ci"});
  expect_all(Kind::kMutate, {"br new", "ci", "-c alias.lg=reset lg", "-c alias.refs=reset refs list"});
  expect_all(Kind::kWriteFile, {"l --output=x"});
  expect_all(Kind::kExec,
             {"wipe", "-c 'alias.s=!git status' s", "ext", "-c alias.whatchanged=!x whatchanged"});
  expect_all(Kind::kUnknown, {"loop", "open", "wide"});
  EXPECT_THAT(decided("l -p").call.command, ElementsAre("log", "--oneline", "-3", "-p"));
}

TEST(Rulings, AnOptionThatNoKnownGitHasIsLeftToGitOnlyWhileGitIsKnown) {
  FixedLookups newer;
  newer.known_version = false;
  EXPECT_TRUE(decided("branch --frobnicate").allowed);
  EXPECT_FALSE(decided("branch --frobnicate", {}, newer).allowed);
  EXPECT_TRUE(decided("branch --frobnicate", {}, newer).ruling.read_intent);
  EXPECT_FALSE(decided("branch --frobnicate new").allowed);
}

TEST(Rulings, UsualReadsStartNoOtherProcess) {
  FixedLookups lookups;
  for (const auto* line :
       {"status -s", "diff HEAD", "branch -vv", "config user.name", "remote -v", "stash list"}) {
    EXPECT_TRUE(shim::decide(shim::split_alias(line), {}, std::nullopt, lookups).allowed);
  }
  EXPECT_EQ(lookups.asked, 0);
}

TEST(Settings, ThoseThatAgentsSendWithEveryReadAreStrippedAndNotRefused) {
  const auto decision = decided(
      "-c hook.pre-commit.enabled=false -c core.askPass= -c protocol.ext.allow=never -c core.editor=vi "
      "-c 'core.alternateRefsCommand=f() { git for-each-ref; }; f' -c core.quotePath=false log "
      "--alternate-refs",
      {{"GIT_SSH_COMMAND", "false"},
       {"GIT_CONFIG_PARAMETERS", "'alias.remote-none=version' 'core.sshCommand'='ssh -o x'"},
       {"GIT_CONFIG_COUNT", "2"},
       {"GIT_CONFIG_KEY_0", "credential.helper"},
       {"GIT_CONFIG_VALUE_0", ""},
       {"GIT_CONFIG_KEY_1", "core.pager"},
       {"GIT_CONFIG_VALUE_1", "cat"}});
  ASSERT_TRUE(decision.allowed) << decision.ruling.rule;
  EXPECT_EQ(shim::format_parameters(decision.call.settings),
            "'core.pager'='cat' 'hook.pre-commit.enabled'='false' 'core.quotepath'='false'");
  EXPECT_FALSE(decision.call.environment.contains("GIT_SSH_COMMAND"));
  EXPECT_FALSE(decision.call.environment.contains("GIT_CONFIG_COUNT"));
}

TEST(Settings, SwitchingOffSomethingUnknownIsHarmless) {
  expect_all(Kind::kRead,
             {"-c new.thing=false status", "-c new.thing= log", "-c gpg.program=/bin/false log"});
  expect_all(Kind::kUnknown, {"-c new.thing=true status", "-c new.thing status", "-c new.thing=- status"});
}

TEST(Settings, VariablesAreJudgedLikeArguments) {
  const auto kind = [](const char* line, const char* name, const char* value) {
    return name_of(decided(line, {{name, value}}).ruling.kind);
  };
  EXPECT_EQ(kind("diff", "GIT_EXTERNAL_DIFF", "x"), "exec");
  EXPECT_EQ(kind("diff --no-ext-diff", "GIT_EXTERNAL_DIFF", "x"), "read");
  EXPECT_EQ(kind("status", "GIT_EXEC_PATH", "/tmp/x"), "exec");
  EXPECT_EQ(kind("status", "GIT_EXEC_PATH", "/usr/lib/git-core"), "read");
  EXPECT_EQ(kind("status", "GIT_TRACE_SETUP", "/tmp/x"), "write-file");
  EXPECT_EQ(kind("status", "GIT_TRACE2", "af_unix:/tmp/x"), "write-file");
  EXPECT_EQ(kind("status", "GIT_TRACE", "1"), "read");
  EXPECT_EQ(kind("status", "GIT_CONFIG_PARAMETERS", "'Core.FSMonitor=x'"), "exec");
  EXPECT_EQ(kind("status", "GIT_CONFIG_PARAMETERS", "'core.fsmonitor'="), "exec");
  EXPECT_EQ(kind("status", "GIT_CONFIG_PARAMETERS", "'color.ui'='x"), "unknown");
  EXPECT_EQ(kind("status", "GIT_CONFIG_PARAMETERS", "color.ui=x"), "unknown");
  EXPECT_EQ(kind("status", "GIT_CONFIG_COUNT", "99999999999"), "unknown");
  EXPECT_FALSE(decided("log", {{"GIT_PAGER", "x"}}).call.environment.contains("GIT_PAGER"));
  EXPECT_FALSE(
      decided("status", {{"GIT_EXTERNAL_DIFF", "x"}}).call.environment.contains("GIT_EXTERNAL_DIFF"));
}

TEST(Settings, OnlyARefusalForWhatTheShimCannotTellCountsAsAnIntentToRead) {
  for (const auto* line : {"-c some.thing=1 status", "-c core.pager=less log", "--frobnicate status",
                           "lfs ls-files", "add -An"}) {
    EXPECT_TRUE(decided(line).ruling.read_intent) << line;
  }
  for (const auto* line :
       {"-c some.thing=1 commit", "-c some.thing=1 -c core.fsmonitor=x status", "frobnicate",
        "--frobnicate commit", "diff --output=x", "fetch", "add -- -n", "commit -n"}) {
    EXPECT_FALSE(decided(line).ruling.read_intent) << line;
  }
}

TEST(Typos, AreRefusedWithTheLikelyMeaningAndCountAsReadsOnlyIfThatIsOne) {
  for (const auto* line : {"stauts", "DIFF", "dif HEAD", "lgo -1", "brnach --list"}) {
    EXPECT_FALSE(decided(line).allowed) << line;
    EXPECT_TRUE(decided(line).ruling.read_intent) << line;
  }
  for (const auto* line : {"comit -m x", "psuh", "brnach new", "dif --output=x", "flow feature start", "stas",
                           "-c core.fsmonitor=x stauts"}) {
    EXPECT_FALSE(decided(line).allowed) << line;
    EXPECT_FALSE(decided(line).ruling.read_intent) << line;
  }
  EXPECT_THAT(decided("stauts").ruling.rule, HasSubstr("may be a slip for status"));
}

TEST(Settings, AnyValueSurvivesTheFormThatGitIsGiven) {
  std::mt19937 random(1);
  const auto text = [&] {
    std::string bytes(random() % 6, ' ');
    for (auto& byte : bytes) byte = "'\\!= \n\"a."[random() % 9];
    return bytes;
  };
  for (int round = 0; round < 500; ++round) {
    const git::Settings settings{{"a." + text() + ".b", text()}, {"c." + text() + ".d"}, {"e.f", ""}};
    const auto parameters = shim::format_parameters(settings);
    const auto call = shim::parse_invocation({}, {{"GIT_CONFIG_PARAMETERS", parameters}});
    ASSERT_TRUE(call.puzzle.empty() && call.settings == settings) << parameters;
  }
}

TEST(Masking, CredentialsInArgumentsAreMasked) {
  const auto masked = [](const char* line) { return join(shim::masked(shim::split_alias(line)), " "); };
  EXPECT_EQ(masked("push https://me:pw@example.invalid/x"), "push https://[REDACTED]@example.invalid/x");
  EXPECT_EQ(masked("push https://t0ken@example.invalid/x"), "push https://[REDACTED]@example.invalid/x");
  EXPECT_EQ(masked("fetch https://h.invalid/x?access_token=abc&a=b"),
            "fetch https://h.invalid/x?access_token=[REDACTED]&a=b");
  EXPECT_EQ(masked("-c 'http.extraHeader=X-Own: abc' push"), "-c http.extraHeader=[REDACTED] push");
  EXPECT_EQ(masked("config http.extraHeader 'X-Own: abc'"), "config http.extraHeader [REDACTED]");
  EXPECT_EQ(masked("x 'Authorization: Basic YTpi'"), "x Authorization: [REDACTED]");
  EXPECT_EQ(masked("push ssh://git@h.invalid/x git@h.invalid:y"),
            "push ssh://git@h.invalid/x git@h.invalid:y");
  EXPECT_EQ(masked("commit -m 'auth: keep the token'"), "commit -m auth: keep the token");
}

}  // namespace
}  // namespace lanekeep::test
