// Undo and what is the operator's own: their commits, their edits and their ignored files.
#include "tests/lane/workspace/undo_space.hpp"
#include "tests/support/refusal.hpp"

namespace lanekeep::test {
namespace {

class OperatorsWork : public ::testing::Test, protected UndoSpace {
 protected:
  // The lane runs `first`, waits while the operator runs `meanwhile`, and then runs `then`.
  void run_beside(const std::string& first, const std::string& meanwhile, const std::string& then = "true") {
    write("../script", concat(first, "; echo waiting $((6 * 7)); read -r _; ", then));
    write("../meanwhile", meanwhile);
    sh(R"sh(: >../said; { until grep -q 'waiting 42' ../said; do sleep 0.02; done; sh -e ../meanwhile >&2 && touch ../ran; echo; } |
        lane run --name one -- sh -ec "$(cat ../script)" >../said 2>&1)sh");
    ASSERT_TRUE(exists("../ran")) << read("../said");
  }
};

TEST_F(OperatorsWork, ACommitMadeWhileTheLaneRanStays) {
  ok("mkdir gone; echo a >gone/a; git add gone; git commit -qm gone");
  run_beside("echo lane >>src/main.c",
             "echo mine >>README.md; echo mine >:new; git rm -qr gone; git add ./:new; git commit -qm mine "
             "README.md ./:new gone");
  const auto report = json("lane undo one --json");
  EXPECT_EQ(report.at("restored"), Json::array({"src/main.c"}));
  EXPECT_EQ(report.at("committed"), Json::array({":new", "README.md", "gone/a"}));
  EXPECT_EQ(ok("git status -s; ls | xargs"), ":new README.md src\n");
}

TEST_F(OperatorsWork, AFileThatBothChangedGoesBackToTheCommit) {
  run_beside("true", "echo mine >>README.md; echo mine >new; git add .; git commit -qm mine",
             "echo lane >>README.md; echo lane >>new");
  ok("lane undo one");
  EXPECT_EQ(ok("git status -s; cat README.md new"), "sample\nmine\nmine\n");
  EXPECT_EQ(ok("lane redo one; git status -s; tail -n 1 README.md"), " M README.md\n M new\nlane\n");
}

TEST_F(OperatorsWork, AFileThatCannotBeSeparatedFromTheCommitIsLeftAndNamed) {
  ok("echo staged >>README.md; git add README.md; echo unstaged >>README.md");
  run_beside("echo lane >>README.md; echo lane >new", "git commit -qm mine");
  EXPECT_EQ(json("lane undo one --json").at("entangled"), Json::array({"README.md"}));
  EXPECT_EQ(ok("git status -s; cat README.md"), " M README.md\nsample\nstaged\nunstaged\nlane\n");
}

TEST_F(OperatorsWork, ASwitchOfBranchesStaysAlsoInANestedRepository) {
  ok(R"(git switch -qc other; echo other >README.md; git mv src lib; git commit -qam other; git switch -q -
        git init -q inner; cd inner; echo a >a; git add a; git commit -qm a)");
  run_beside("echo lane >new; echo lane >inner/new",
             "git switch -q other; cd inner; echo mine >>a; git commit -qm mine a");
  ok("lane undo one");
  EXPECT_EQ(ok("git status -s; git -C inner status -s; ls | xargs"), "?? inner/\nREADME.md inner lib\n");
}

TEST_F(OperatorsWork, WhatTheyCommittedOfTheLanesWorkByHandStays) {
  run_lane("", "echo lane >>README.md; echo lane >>src/main.c");
  EXPECT_THAT(ok("git commit -qm mine README.md; lane undo one 2>&1"),
              HasSubstr("left as you committed them: README.md"));
  EXPECT_EQ(ok("git status -s; tail -n 1 README.md"), "lane\n");
}

TEST_F(OperatorsWork, TheLanesOwnCommitIsUndoneInTheWorkTreeButNotALaterOne) {
  run_lane("", "echo lane >>README.md; echo lane >>src/main.c; echo lane >new");
  ok("lane commit one --brief-met -m x; echo mine >>README.md; git commit -qam mine; lane undo one");
  EXPECT_EQ(ok("git status -s; tail -n 1 README.md"), " D new\n M src/main.c\nmine\n");
  EXPECT_EQ(ok("lane redo one; git status -s"), "");
  EXPECT_THAT(ok("lane list --all --json"), HasSubstr("committed as"));
}

TEST_F(OperatorsWork, AtATerminalUndoInPlaceListsTheFilesAndAsks) {
  run_lane("", "echo lane >>README.md; echo lane >new");
  const auto answer = [&](std::string_view keys) {
    UserTerminal terminal(shell("lane undo one"));
    terminal.wait_for("README.md");
    terminal.wait_for("new");
    terminal.wait_for("[y/N]");
    terminal.type(keys);
    return terminal.finish();
  };
  EXPECT_EQ(answer("\n"), 125);
  EXPECT_TRUE(exists("new"));
  EXPECT_EQ(answer("y\n"), 0);
  EXPECT_FALSE(exists("new"));
  EXPECT_EQ(UserTerminal(shell("lane redo one && lane undo one --yes")).finish(), 0);
  EXPECT_EQ(reversals(), "undo redo undo\n");
  EXPECT_EQ(UserTerminal(shell("lane run --worktree -- touch a && lane undo last")).finish(), 0);
}

TEST_F(OperatorsWork, IgnoredFilesComeBackWhateverTheLaneDidToThem) {
  ok(R"(printf '%s\n' '.env*' '*.local' secrets/ linked >>.gitignore; mkdir -p secrets/deep linked .idea; echo '*' >.idea/.gitignore
        for f in .env src/.env gone.local moved.local link.local folder.local mode.local secrets/deep/key linked/a .idea/a
        do echo "old $f" >$f; chmod 600 $f; done; : >empty.local; ln -s src was-link.local)");
  const auto before = listing();
  const auto said = run_lane(
      "",
      R"(echo lane | tee .env src/.env empty.local .idea/a; rm -r ./*link.local gone.local folder.local secrets linked
        mv moved.local moved; ln -s README.md link.local; ln -s src linked; chmod 644 mode.local
        mkdir -p folder.local/deep; echo lane >folder.local/deep/a; echo lane >was-link.local)");
  EXPECT_THAT(said, HasSubstr("overwrote 6 ignored paths, which `lane undo` can put back: .env, .idea/a, "));
  EXPECT_THAT(said, HasSubstr("removed 5 ignored paths, which `lane undo` can put back: folder.local, "));
  const auto after = listing();
  ok("lane undo one");
  EXPECT_EQ(listing(), before);
  ok("lane redo one");
  EXPECT_EQ(listing(), after);
  EXPECT_THAT(ok("lane undo one; lane discard one 2>&1"), HasSubstr("undone versions of the ignored .env"));
}

TEST_F(OperatorsWork, AnIgnoredFileChangedSinceTheLaneStaysAndStopsNothing) {
  ok("echo .env >>.gitignore; echo old >.env");
  run_lane("", "echo lane | tee .env new");
  const auto said = ok("echo mine >>.env; lane undo one 2>&1");
  EXPECT_EQ(read(".env"), "lane\nmine\n");
  EXPECT_FALSE(exists("new"));
  write("../said", said);
  EXPECT_EQ(ok("cat \"$(sed -n 's/.*from before the lane is kept as //p' ../said)\""), "old\n");
  EXPECT_THAT(ok("lane discard one 2>&1"), HasSubstr("old versions of the ignored .env"));
}

using ClosedFolders = LaneForEachUser;
FOR_EACH_USER(ClosedFolders);

TEST_P(ClosedFolders, AnIgnoredOneIsNoErrorButHidesNoTrackedFile) {
  space.ok(
      "printf 'small/\\nvendor/\\n' >>.gitignore; mkdir -p small vendor/lib; touch small/a vendor/lib/a; git "
      "add -f vendor; git commit -qam more");
  EXPECT_THAT(space.sh("lane run --own src -- sh -c 'touch src/a; chmod 0 small'"), Exits(0));
  EXPECT_THAT(space.sh("lane run --own src -- sh -c 'touch src/b; echo a >vendor/lib/a; chmod 0 vendor'"),
              Fails());
}

TEST_F(OperatorsWork, IgnoredFilesPastTheLimitsAreNamedAndDoNotCrowdOutTheRest) {
  ok(R"(printf '%s\n' .env '*.o' '*.db' build/ >>.gitignore; mkdir build; for n in $(seq 600); do echo $n >$n.o; : >build/$n; done
        seq 1000 | tee .env >small.db; truncate -s 17M large.db)");
  const auto said = run_lane("", "echo lane | tee .env small.db large.db 1.o 600.o build/1", 2);
  EXPECT_THAT(said, HasSubstr("can put back: .env, 1.o, small.db\n"));
  EXPECT_THAT(said, HasSubstr("no copy was kept: 600.o, large.db\n"));
  EXPECT_EQ(ok("ls $LANEKEEP_HOME/lanes/one/baseline/content | wc -l"), "500\n");
  const auto undone = ok("lane undo one 2>&1");
  EXPECT_THAT(undone, HasSubstr("cannot be put back: 600.o, large.db\n"));
  EXPECT_THAT(
      undone,
      HasSubstr("undo cannot put back what the lane may have changed in these ignored folders: build\n"));
  EXPECT_EQ(ok("tail -qn 1 .env small.db 1.o 600.o"), "1000\n1000\n1\nlane\n");
  // Or else `make` would take it for up to date.
  EXPECT_EQ(ok("find 1.o -newer 600.o"), "");
}

TEST_F(OperatorsWork, TheCopyOfASecretIsPrivateAndInNoPatchReportOrLog) {
  ok("echo .env >>.gitignore; echo KEY=made-up-value >.env");
  run_lane("", "echo lane | tee .env new");
  const auto copy = std::string(trim(ok("grep -rl made-up-value $LANEKEEP_HOME")));
  EXPECT_THAT(copy, StartsWith(state() + "/lanes/one/baseline/content/"));
  EXPECT_EQ(ok(concat("stat -c %a ", copy, " $(dirname ", copy, ")")), "600\n700\n");
  EXPECT_THAT(sh("lane run --read-only -- cat " + copy).out, Not(HasSubstr("made-up-value")));
  EXPECT_THAT(ok("lane undo one 2>&1; lane diff one; lane log one; lane report one; lane show one --json"),
              Not(HasSubstr("made-up-value")));
  EXPECT_EQ(ok("grep -rl made-up-value $LANEKEEP_HOME/lanes/one"), copy + '\n');
}

TEST_F(OperatorsWork, ApplyOverwritesNoFileThatHasComeToBeIgnored) {
  run_as_vm_lane("", "echo lane >settings; echo lane >cache");
  ok("printf 'settings\\ncache\\n' >>.git/info/exclude; echo mine >settings; mkdir cache; echo mine "
     ">cache/a");
  EXPECT_THAT(sh("lane apply one").err, HasSubstr("newer work at settings"));
  EXPECT_THAT(sh("mv settings ..; lane apply one").err, HasSubstr("in the way: cache/a"));
  EXPECT_EQ(read("../settings") + read("cache/a"), "mine\nmine\n");
}

}  // namespace
}  // namespace lanekeep::test
