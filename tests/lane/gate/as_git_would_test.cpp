// `lane commit` makes the commit that `git add` and `git commit` would, or refuses and says why.
#include <random>

#include "common/sys/path.hpp"
#include "tests/lane/gate/gate_space.hpp"

namespace lanekeep::test {
namespace {

constexpr const char* kCommitA = "lane commit a --brief-met -m text";

class AsGitWould : public ::testing::TestWithParam<bool> {
 protected:
  void SetUp() override {
    if (!GetParam()) return;
    newest_ = variable("LANEKEEP_TEST_NEW_GIT");
    if (newest_.empty() && !in_ci()) GTEST_SKIP() << "LANEKEEP_TEST_NEW_GIT is not set";
    ASSERT_NE(newest_, "");
  }

  [[nodiscard]] GateSpace new_space() const {
    GateSpace space;
    if (!newest_.empty()) space.environment["PATH"].insert(0, parent_of(newest_) + ':');
    space.environment["GIT_AUTHOR_DATE"] = space.environment["GIT_COMMITTER_DATE"] = "1700000000 +0100";
    return space;
  }

 private:
  std::string newest_;
};
INSTANTIATE_TEST_SUITE_P(, AsGitWould, ::testing::Bool(),
                         [](const auto& row) { return row.param ? "Newest" : "System"; });

// Plain git's tree for the lane's paths, with the rule files first; empty if git refuses. It changes no
// index.
std::string tree_by_git(const GateSpace& space) {
  return space
      .sh(R"sh(export GIT_INDEX_FILE=$HOME/index; git read-tree HEAD
               lane diff a --json | jq -r '.changes[] | .path, (.old_path // empty)' | grep . >~/paths
               { grep gitattributes ~/paths; grep -v gitattributes ~/paths; } >~/sorted
               while read -r path; do
                 if [ -e "$path" ] || [ -L "$path" ]; then git add "$path" || exit
                 else git rm -qf --cached --ignore-unmatch "$path"; fi
               done <~/sorted; git write-tree)sh")
      .out;
}

class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}
  std::string pick(const Strings& some) { return some[random_() % some.size()]; }

  std::string rule_into(const std::string& file) {
    const auto pattern = pick({"*.txt", "*.txt", "a.txt", "sub/*.txt", "n*"});
    const auto first =
        pick({"text", "text=auto", "-text", "eol=crlf", "text eol=lf", "binary", "crlf", "!text", "ident"});
    const auto second = pick({"", "", "ident", "filter=up", "filter=up", "filter=rot", "-filter",
                              "working-tree-encoding=ISO-8859-1"});
    return concat("echo '", pattern, ' ', first, ' ', second, "' >>", file, '\n');
  }

  std::string text_into(const std::string& file) {
    return concat("printf '",
                  pick({R"(one\n)", R"(one\r\ntwo\r\n)", R"(one\r\ntwo\n)", R"($Id: x $\n)", R"(caf\351\r\n)",
                        R"(\0\r\n)"}),
                  random_() % 1000, "' >", file, '\n');
  }

 private:
  std::mt19937 random_;
};

TEST_P(AsGitWould, ForRandomAttributesAndSettings) {
  const unsigned rounds = variable("LANEKEEP_TEST_EVERY_POINT").empty() ? 6 : 100;
  unsigned made = 0;
  for (unsigned round = 0; round < rounds && !HasFailure(); ++round) {
    Dice dice(2 * round + (GetParam() ? 1 : 0));
    std::string before = "mkdir -p sub .git/info; git config filter.up.clean 'tr a-z A-Z'\n";
    before += "git config filter.rot.clean 'tr a-z n-za-m'; git config filter.rot.smudge 'tr a-z n-za-m'\n";
    for (const auto* file : {"a.txt", "b.txt", "sub/a.txt"}) before += dice.text_into(file);
    for (const auto* file : {".gitattributes", "sub/.gitattributes"})
      before += dice.pick({"", dice.rule_into(file)});
    before += "ln -s a.txt link.txt; git add -A; git commit -qm base\n";
    for (const auto* file : {".gitattributes", "sub/.gitattributes", ".git/info/attributes", "../global"})
      before += dice.pick({"", "", dice.rule_into(file)});
    before += "git config core.attributesFile " + dice.pick({"../global", "'~/../global'"});
    before += "\ngit config core.autocrlf " + dice.pick({"false", "true", "input"});
    before += "\ngit config core.safecrlf " + dice.pick({"false", "warn", "warn", "warn", "true"});
    before += "\ngit config core.fileMode " + dice.pick({"true", "false"});
    before += "\ngit config core.symlinks " + dice.pick({"true", "false"});
    std::string work = dice.text_into("new.txt");
    for (const auto* file : {"a.txt", "sub/a.txt", "sub/new.txt"})
      work += dice.pick({"", dice.text_into(file)});
    for (const std::string file : {".gitattributes", "sub/.gitattributes"})
      work += dice.pick({"", "", dice.rule_into(file), dice.rule_into(file), "rm -f " + file + '\n'});
    work += dice.pick({"", "chmod +x new.txt b.txt", "mv b.txt sub/b.txt",
                       "rm link.txt; echo b.txt >link.txt", "ln -s x n.txt"});
    SCOPED_TRACE(concat(before, "\n# the lane\n", work));

    const auto space = new_space();
    space.ok(before);
    space.lane("a", "", work);
    const auto expected = tree_by_git(space);
    // The operator says yes to all that can be vouched for, which leaves only git's own reasons to refuse.
    const auto ran =
        space.sh(concat(kCommitA, " --allow-file .gitattributes $(sed 's/^/--accept /' ~/paths)"));
    ASSERT_EQ(ran.status == 0, !expected.empty()) << ran.out << ran.err;
    if (ran.status != 0) continue;
    EXPECT_EQ(space.ok("git ls-tree -r HEAD"), space.ok("git ls-tree -r " + expected));
    ++made;
  }
  EXPECT_GE(made, rounds / 2);
}

// Many files reach git as one pack of their plain bytes, of which only what the commit names may be kept.
TEST_P(AsGitWould, ForManyFilesOfWhichSomeAreConverted) {
  for (const std::string format : {"sha1", "sha256"}) {
    SCOPED_TRACE(format);
    const auto space = new_space();
    space.ok("rm -rf .git; git init -q --object-format=" + format + R"(
              git config filter.rot.clean 'tr a-z n-za-m'; git config filter.rot.smudge 'tr a-z n-za-m'
              printf '*.key filter=rot\n*.txt text\n' >.gitattributes
              for n in $(seq 300); do seq $n >$n.c; done; git add -A; git commit -qm base; echo mine >>7.c)");
    space.lane("a", "",
               R"(for n in $(seq 300); do echo more >>$n.c; done; rm 1.c; chmod +x 2.c; ln -s 3.c link
                           echo same | tee one two; : >empty; seq 100000 >large; printf 'a\r\n' >crlf.txt
                           echo plain text >a.key)");
    space.expect_only(kCommitA, "dirty", "when the lane began: 7.c;");
    EXPECT_EQ(space.ok("ls .git/objects/pack"), "");

    space.commit("a", "--accept 7.c");
    EXPECT_EQ(space.ok("ls .git/objects/pack/*.pack | wc -l; git fsck --unreachable 2>/dev/null"), "1\n");
    EXPECT_EQ(space.ok("git show HEAD:a.key HEAD:crlf.txt"), "cynva grkg\na\n");
    EXPECT_NE(space.sh("git cat-file -e $(git hash-object --no-filters a.key)").status, 0);
    EXPECT_EQ(space.ok("git rev-parse 'HEAD^{tree}'"),
              space.ok("rm .git/index; git add -A 2>/dev/null; git write-tree"));
  }
}

TEST_P(AsGitWould, ButRefusesTheOneNewSecretAmongManyFiles) {
  const auto space = new_space();
  const std::string old = "ghp_" + std::string(36, 'x'), added = "ghp_" + std::string(36, 'y');
  space.ok(concat("for n in $(seq 100 399); do echo $n >$n; done; echo ", old,
                  " | tee -a 1?0 2?0 3?0; git add -A; git commit -qm base"));
  space.lane("a", "", concat("echo more | tee -a [123]??; echo ", added, " >>390"));
  space.expect_only(kCommitA, "artifacts", "artifacts: 390:4 holds");
  EXPECT_EQ(space.ok("ls .git/objects/pack"), "");
}

// The whole commit object is compared, so each row holds the identity, the message and the signature at once.
TEST_P(AsGitWould, ForIdentityMessageAndSignature) {
  const std::string other =
      "git config -f ~/other user.name Other; git config -f ~/other user.email o@example.invalid; ";
  const std::string ssh =
      "ssh-keygen -q -t ed25519 -N '' -f ~/key; git config gpg.format ssh; git config commit.gpgSign yes; ";
  const std::vector<std::pair<std::string, std::string>> rows{
      {other + "git config --global includeIf.gitdir:$PWD/.path '~/other'", "author Other"},
      {other + "ln -s .. ~/way; git config --global 'includeIf.gitdir:~/way/.path' other; cd ~/way/repo",
       "author Other"},
      {other + "git config includeIf.onbranch:main.path ~/other", "author Other"},
      {other + "git remote add origin https://example.invalid/r; "
               "git config --global 'includeIf.hasconfig:remote.*.url:https://example.invalid/*.path' other",
       "author Other"},
      {"git config author.name Author; git config committer.email c@example.invalid; export "
       "GIT_COMMITTER_NAME=Variable",
       "committer Variable <c@"},
      {"git config i18n.commitEncoding ISO-8859-1; git config commit.cleanup strip", "encoding ISO-8859-1"},
      {"git config commit.cleanup verbatim", "Subject  \n\n\n"},
      {ssh + "git config user.signingKey '~/key'", "BEGIN SSH SIGNATURE"},
      {ssh + "git config user.signingKey ../home/key", "BEGIN SSH SIGNATURE"},
      {ssh + "eval $(ssh-agent) >/dev/null; trap 'kill $SSH_AGENT_PID' EXIT; ssh-add -q ~/key; "
             "git config gpg.ssh.defaultKeyCommand 'ssh-add -L'",
       "BEGIN SSH SIGNATURE"},
      {"trap 'gpgconf --kill gpg-agent' EXIT; git config commit.gpgSign true; mkdir -m 700 ~/.gnupg; "
       "echo 'faked-system-time 1700000000!' >~/.gnupg/gpg.conf; "
       "gpg -q --batch --passphrase '' --quick-generate-key 'Plain <p@example.invalid>' ed25519",
       "BEGIN PGP SIGNATURE"},
  };
  for (const auto& [settings, mark] : rows) {
    SCOPED_TRACE(settings);
    const auto space = new_space();
    space.lane("a", "", "echo x >new");
    const auto by_lane = space.ok(
        concat("unset GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL\n"
               "git config --global user.name Plain; git config --global user.email p@example.invalid\n",
               settings, R"sh(
        text=$(printf '  Subject  \n\n\n# a comment\nBody\r')
        lane commit a --brief-met -m "$text" >&2; git cat-file commit HEAD
        trailers=$(git cat-file commit HEAD | tail -n 2); git reset -q HEAD~; git add new
        git commit -q -m "$text" -m "$trailers"; git cat-file commit HEAD >~/by-git)sh"));
    EXPECT_EQ(by_lane, space.read(space.home() + "/by-git"));
    EXPECT_THAT(by_lane, HasSubstr(mark));
  }
}

TEST_P(AsGitWould, ButForTheHooksWhichItNames) {
  const auto space = new_space();
  space.ok(
      R"sh(mkdir -p .git/hooks build; for f in .git/hooks/pre-commit .git/hooks/pre-push build/commit-msg; do
                  printf '#!/bin/sh\ntouch ~/ran\n' >$f; chmod +x $f; done; touch .git/hooks/post-commit
                for name in lint off; do git config hook.$name.command 'touch ~/ran'; git config hook.$name.event pre-commit; done
                git config hook.off.enabled false)sh");
  space.lane("a", "", "echo x >new");
  EXPECT_EQ(space.ok(concat(kCommitA, R"sh( --json | jq -r '.skipped_hooks[] | .event + " " + .source')sh")),
            concat("pre-commit hook.lint.command\npre-commit ", space.repo(), "/.git/hooks/pre-commit\n"));
  space.ok("git config core.hooksPath build");
  space.lane("b", "", "echo y >new");
  EXPECT_THAT(space.sh("lane commit b --brief-met -m text").err, HasSubstr("skipped your commit-msg hook"));
  EXPECT_FALSE(space.exists(space.home() + "/ran"));
  space.ok("git commit --allow-empty -m control; test -e ~/ran");
}

constexpr const char* kCryptRule = "echo 'private/** filter=git-crypt' >>.gitattributes; mkdir -p private; ";

TEST(Encryption, ARuleThatTheSameCommitAddsIsApplied) {
  const GateSpace space;
  space.lane("a", "", concat(kCryptRule, "echo salaries >private/pay"),
             R"("tests": "grep -x salaries private/pay")");
  space.expect_only(kCommitA, "artifacts", "private/pay names the filter git-crypt, which is not set up");
  space.ok("git-crypt init");
  space.commit("a");
  EXPECT_THAT(space.ok("git cat-file blob HEAD:private/pay"), HasSubstr("GITCRYPT"));
  EXPECT_EQ(space.ok("git status --porcelain; lane gate integration a --shadow --docs-not-needed none >&2"),
            "");
}

TEST(Encryption, ALaneCannotTakeAFileOutFromUnderItsRuleUnnoticed) {
  const std::string committed = "git add -A; git commit -qm private";
  for (const auto& [before, work, path] : std::vector<std::array<std::string, 3>>{
           {committed, "rm .gitattributes; echo more >>private/pay", "private/pay"},
           {committed, "echo >.gitattributes", "private/pay"},
           {committed, "echo 'new -filter' >private/.gitattributes; echo salaries >private/new",
            "private/new"},
           {committed, "mv private/pay pay", "pay"},
           {"", "echo >.gitattributes; echo salaries >private/new", "private/new"}}) {
    SCOPED_TRACE(work);
    const GateSpace space;
    space.ok(concat("git-crypt init; ", kCryptRule, "echo salaries >private/pay; ", before));
    space.lane("a", "", work);
    const auto command = concat(kCommitA, before.empty() ? " --accept .gitattributes" : "");
    space.expect_only(command, "artifacts", path + " would no longer go through git's filter git-crypt");
    space.ok(concat(command, " --allow-file ", path));
  }
}

TEST(Encryption, AFilterThatFailsOrARuleFileThatNoDiffShowsStopsTheCommit) {
  const GateSpace space;
  space.ok("git config filter.f.clean false; mkdir build; echo '*.txt filter=f' >build/rules");
  space.lane("a", "", "echo 'new filter=f' >.gitattributes; echo x >new");
  space.expect_only(kCommitA, "branch", "clean filter 'f' failed");
  space.ok(
      "rm .gitattributes new; mv build/rules .; git add rules; git commit -qm rules; git config "
      "core.attributesFile rules");
  space.lane("b", "", "echo >rules; echo x >new.txt");
  space.expect_only("lane commit b --brief-met -m text", "artifacts", "git takes attributes from");
}

TEST(NotRun, IsSaidOfARowWithNoCommandInBothGatesAndInTheReport) {
  const GateSpace space;
  space.lane("a", "", "echo x >README.md");
  EXPECT_THAT(space.ok("lane gate commit a --brief-met"), HasSubstr("not run the policy's tests pass"));
  const std::string idle = R"( --json | jq -j '.checks[] | select(.ran | not) | .id + ":" + .status + " "')";
  EXPECT_EQ(space.ok(kCommitA + idle), "tests:pass ");
  EXPECT_EQ(space.ok("lane gate integration a --shadow --test true" + idle),
            "migrations:pass generated:pass ");
  const auto report = space.ok("lane report a");
  EXPECT_THAT(report, HasSubstr("commit gate passed; not run: tests"));
  EXPECT_THAT(report, HasSubstr("integration gate passed; not run: migrations, generated"));
}

}  // namespace
}  // namespace lanekeep::test
