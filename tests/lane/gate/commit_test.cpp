// The commit itself: what is in it, what is left alone, and what is never run.
#include "tests/lane/gate/gate_space.hpp"

namespace lanekeep::test {
namespace {

constexpr const char* kCommit = "lane commit a --brief-met -m text";

class Committing : public ::testing::TestWithParam<User> {
 protected:
  GateSpace space{GetParam()};
};
FOR_EACH_USER(Committing);

TEST_P(Committing, HoldsExactlyTheLanesWorkAndLeavesTheRestAlone) {
  space.ok(
      "cd src; mkdir folder; for f in gone moved file tool folder/in; do echo $f >$f; done; git add .; git "
      "commit -qm more");
  space.ok("echo staged >>README.md; git add README.md; echo dirty >>README.md; echo x >src/untracked");
  space.lane(
      "a", "--own src",
      R"sh(cd src; rm -r gone file folder; mv moved there; mkdir file; echo x >file/in; echo x >folder; chmod +x tool
                  ln -s /nowhere link; printf '\0\1' >"$(printf 'odd\377\n*')"; echo more >>main.c)sh",
      R"("tests": "test -x src/tool")");
  space.ok("echo later >later; git add later");
  space.ok("lane commit a --brief-met -m Subject -m 'Fixes: all'");

  EXPECT_EQ(space.ok("git status --porcelain"), "MM README.md\nA  later\n?? src/untracked\n");
  EXPECT_EQ(
      space.ok("git show --no-renames --format= --name-status | tr '\\t\\n' ' ,'"),
      R"(D src/file,A src/file/in,A src/folder,D src/folder/in,D src/gone,A src/link,M src/main.c,D src/moved,A "src/odd\377\n*",A src/there,M src/tool,)");
  EXPECT_EQ(space.ok("git log -1 --format='%an %ae %cn'"),
            space.ok("git log -1 --format='%an %ae %cn' HEAD~"));
  EXPECT_EQ(space.ok("git log -1 --format=%B"),
            concat("Subject\n\nFixes: all\nLane-Run: a\nLane-Patch: sha256:",
                   space.ok("sha256sum <../state/lanes/a/changes.patch").substr(0, 64), "\n\n"));
  space.ok("git fsck --strict; lane log a --verify; git diff-files --quiet src");
  EXPECT_EQ(space.last()["state"], "completed");
}

TEST(Commit, StartsAnUnbornBranchAndFollowsADetachedHead) {
  const GateSpace space;
  space.ok("rm -rf .git .gitignore *; git init -q --object-format=sha256");
  space.lane("a", "", "echo x >first", R"("tests": "test -e first")");
  space.commit("a");
  space.ok("git switch -q --detach");
  space.lane("b", "", "echo x >second");
  space.commit("b");
  EXPECT_EQ(space.ok("git status --porcelain; git log --format=%s"), "Work of b\nWork of a\n");
}

TEST(Commit, IsSignedAsTheOperatorsSettingsSay) {
  const GateSpace space;
  space.ok(R"sh(ssh-keygen -q -t ed25519 -N '' -f ~/key; echo "* $(cat ~/key.pub)" >~/signers
                git config gpg.format ssh; git config commit.gpgSign true; git config gpg.ssh.allowedSignersFile ~/signers
                git config user.signingKey ~/missing)sh");
  space.lane("a", "", "echo x >new");
  const auto before = space.head();
  EXPECT_THAT(space.sh(kCommit).err, HasSubstr("nothing was committed"));
  EXPECT_EQ(space.head(), before);
  space.ok(concat("git config user.signingKey ~/key; ", kCommit, "; git verify-commit HEAD"));
}

struct Trap {
  std::string name;
  std::string settings;  // The operator's. ./trap is the lane's.
  std::string work;
  std::string refusal;  // Empty where the commit is made all the same.
};

std::vector<Trap> traps() {
  const std::string filtered =
      "echo '*.txt filter=f' >.gitattributes; git add .; git commit -qm f; git config filter.f.clean ";
  const std::string signing =
      "ssh-keygen -q -t ed25519 -N '' -f ~/key; git config gpg.format ssh; git config commit.gpgSign true; "
      "git config user.signingKey ~/key; ";
  return {
      {"Husky", "git config core.hooksPath .husky",
       "mkdir .husky; for h in pre-commit post-commit reference-transaction post-index-change; do cp trap "
       ".husky/$h; done"},
      {"HookThatCallsTheWorkTree",
       R"(mkdir -p .git/hooks; h=.git/hooks/reference-transaction; echo "exec $PWD/trap" >$h; chmod +x $h)"},
      {"FileSystemMonitor", "git config core.fsmonitor $PWD/trap"},
      {"FilterChosenByNewAttributes", "git config filter.f.clean 'sh trap'",
       "echo '* filter=f' >.gitattributes", "filter"},
      {"ProgramOnPath", signing, "mkdir bin; cp trap bin/ssh-keygen"},
      {"RelativeFilter", filtered + "./trap", "", "filter"},
      {"FilterInTheWorkTree", filtered + "'sh ~/../repo/trap'", "", "which a lane could have changed"},
      {"SigningProgram", signing + "ln -s $PWD/trap ~/signer; git config gpg.ssh.program ~/signer", "",
       "which a lane could have changed"},
      {"GlobalSettings", "git config --global include.path $PWD/settings",
       R"(printf '[commit]\ngpgsign\n[gpg]\nprogram = %s/trap\n' "$PWD" >settings)",
       "git takes settings from"},
  };
}

class LanesProgram : public ::testing::TestWithParam<Trap> {};
INSTANTIATE_TEST_SUITE_P(, LanesProgram, ::testing::ValuesIn(traps()),
                         [](const auto& row) { return row.param.name; });

TEST_P(LanesProgram, IsRunByGitCommitAndNotByLaneCommit) {
  const auto& [name, settings, work, refusal] = GetParam();
  const GateSpace space;
  space.ok(settings);
  space.lane("a", "",
             concat("echo x >new.txt; printf '#!/bin/sh\\ntouch ", space.home(),
                    "/ran\\n' >trap; chmod +x trap; ", work),
             R"("tests": "true")");
  const std::string path = "PATH=$PWD/bin:bin:$PATH; ";
  const auto ran = space.sh(path + kCommit);
  EXPECT_EQ(ran.status == 0, refusal.empty()) << ran.out << ran.err;
  EXPECT_THAT(ran.out + ran.err, HasSubstr(refusal));
  EXPECT_FALSE(space.exists(space.home() + "/ran"));
  space.sh(path + "echo y >>new.txt; git add -A; git commit -m control");
  EXPECT_TRUE(space.exists(space.home() + "/ran"));
}

TEST(Commit, KeepsToTheOperatorsLineEndingsAndLfs) {
  const GateSpace space;
  space.ok(R"sh(git lfs install --local; git lfs track '*.bin'; echo '*.txt text eol=crlf' >>.gitattributes
                echo kept >kept.bin; echo old >a.bin; printf 'one\r\n' >a.txt; git add .; git commit -qm converted)sh");
  space.lane("a", "", R"(head -c 5300000 /dev/zero >a.bin; printf 'two\r\n' >>a.txt)",
             R"("tests": ["grep -x kept kept.bin", "cmp -n 5300000 a.bin /dev/zero"])");
  space.commit("a");
  EXPECT_EQ(space.ok("git status --porcelain; git cat-file blob HEAD:a.txt"), "one\ntwo\n");
  EXPECT_THAT(space.ok("git lfs fsck >&2; git cat-file blob HEAD:a.bin"), HasSubstr("size 5300000"));
}

TEST(Commit, TestsSeeSubmodulesButAChangeInOneIsRefused) {
  const GateSpace space;
  space.ok(
      "git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm "
      "lib");
  space.lane("a", "", "echo x >new", R"("tests": "test -e lib/README.md")");
  space.commit("a");
  space.lane("b", "", "echo x >>lib/README.md");
  space.expect_only("lane gate commit b --brief-met", "diff", "belongs to the repository in lib");
}

// The signing program is the one thing of the operator's that runs between the gate and the ref's move.
TEST(Commit, NeverOverwritesACommitMadeMeanwhile) {
  const GateSpace space;
  space.write(space.home() + "/signer",
              "#!/bin/sh\nunset GIT_OBJECT_DIRECTORY\ngit update-ref HEAD $(git commit-tree -p HEAD -m "
              "meanwhile HEAD^{tree})\nexec ssh-keygen \"$@\"\n");
  space.ok(R"sh(chmod +x ~/signer; ssh-keygen -q -t ed25519 -N '' -f ~/key; git config gpg.format ssh
                git config commit.gpgSign true; git config user.signingKey ~/key; git config gpg.ssh.program ~/signer)sh");
  space.lane("a", "", "echo x >new");
  EXPECT_THAT(space.sh(kCommit).err,
              HasSubstr("nothing was committed: refs/heads/main moved while the gate ran"));
  EXPECT_EQ(space.ok("git log -1 --format=%s; git status --porcelain"), "meanwhile\n?? new\n");

  space.ok("git config commit.gpgSign false; touch .git/index.lock");
  EXPECT_THAT(space.sh(kCommit).err, HasSubstr("another git may be running"));
  space.ok(concat("rm .git/index.lock; ", kCommit));
  EXPECT_EQ(space.ok("git log -2 --format=%s"), "text\nmeanwhile\n");
}

TEST(Commit, AFollowUpMakesASecondIfThePlanAllows) {
  const GateSpace space;
  space.lane("a", "--worktree", "echo x >new", R"("commits": 2)");
  const std::string follow_up = "lane resume a -- sh -c 'echo x >>new'";
  space.ok(concat(kCommit, "; ", follow_up, "; ", kCommit, "; ", follow_up));
  EXPECT_EQ(space.ok("git show lane/a:new; git rev-list --count main..lane/a"), "x\nx\n2\n");
  space.expect_only(kCommit, "plan", "its plan allows 2 commits");
}

TEST(Commit, AnEditMadeWhileTheGateRunsStaysOut) {
  const GateSpace space;
  space.ok(
      R"(echo 'new filter=f' >.gitattributes; git add .; git commit -qm f; git config filter.f.clean 'sh ~/edit')");
  space.write(space.home() + "/edit", concat("echo late >", space.repo(), "/other; cat"));
  space.lane("a", "", "echo checked | tee new >other");
  space.commit("a");
  EXPECT_EQ(space.ok("git show HEAD:other; cat other"), "checked\nlate\n");
}

}  // namespace
}  // namespace lanekeep::test
