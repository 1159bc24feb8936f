#include <fcntl.h>
#include <sys/stat.h>

#include "evidence/tree/capture.hpp"
#include "evidence/tree/compare.hpp"
#include "tests/evidence/checked.hpp"

namespace lanekeep::test {
namespace {

class Changes : public ::testing::Test {
 protected:
  void SetUp() override { space.init_repo(); }
  Checked space;
};

TEST_F(Changes, EachKindIsToldApart) {
  space.ok(
      "for f in gone moved runs kind target; do echo $f >$f; done; ln -s target link; git add -A; git commit "
      "-qm more");
  EXPECT_THAT(space
                  .after("echo new >new; echo more >>README.md; rm gone; mv moved src/here; chmod +x runs;"
                         "ln -sf target kind; ln -sfn /etc link; mkdir empty")
                  .changes,
              ElementsAre("modified README.md", "deleted gone", "type kind", "modified link", "added new",
                          "mode runs", "renamed moved>src/here"));
}

TEST_F(Changes, ASymlinkInPlaceOfAFolderIsNotFollowed) {
  EXPECT_THAT(
      space.after("mv src ../outside; ln -s ../outside src; rm README.md; mkdir README.md; echo >README.md/x")
          .changes,
      ElementsAre("deleted README.md", "added README.md/x", "added src", "deleted src/main.c"));
}

TEST_F(Changes, AnyBytesMayBeInAName) {
  EXPECT_THAT(space.after(R"sh(touch 'a b' "$(printf 'c\nd')" "$(printf 'e\377')" ./--help)sh").changes,
              ElementsAre("added --help", "added a b", "added c\nd", "added 65ff"));
  EXPECT_THAT(space.sh("lane-evidence check --before $BEFORE . write").err,
              StartsWith("FAIL: ownership violation: --help 'a b' c\\nd e\\xff\n"));
}

TEST_F(Changes, WhatWasDirtyIsNotBlamedButTouchingItIs) {
  space.ok("echo dirty >>README.md; echo staged >staged; git add staged; echo loose >loose; rm src/main.c");
  EXPECT_EQ(space.after("true").code, 2);
  EXPECT_THAT(space
                  .after("git show HEAD:README.md >README.md; echo more >>staged; rm loose; git show "
                         "HEAD:src/main.c >src/main.c")
                  .changes,
              ElementsAre("modified README.md", "deleted loose", "added src/main.c", "modified staged"));
}

TEST_F(Changes, NothingThatBlindsGitHidesASameSizeEdit) {
  for (const auto* blinding :
       {"git update-index --assume-unchanged README.md", "git update-index --skip-worktree README.md",
        "git config core.trustctime false; git config core.checkStat minimal"}) {
    space.ok(
        concat("rm -rf .git; git init -q; echo sample >README.md; touch -d 2020-01-01 README.md; git add -A;"
               "git commit -qm x;",
               blinding));
    space.settle();
    EXPECT_THAT(space.after("echo SAMPLE >README.md; touch -d 2020-01-01 README.md").changes,
                ElementsAre("modified README.md"));
    EXPECT_THAT(space.check_without_snapshot().changes, ElementsAre("modified README.md"));
    EXPECT_EQ(space.ok("git status --porcelain"), "") << blinding;
  }
}

// A kernel with fine-grained timestamps never repeats a ctime, so the test gives the snapshot the later
// stamp.
TEST_F(Changes, AnEditWithinTheSameTickIsFoundByContent) {
  using namespace evidence;
  const auto repository = must(git::repository_at(space.repo()));
  const auto path = space.repo() + "/README.md";
  for (int attempt = 0; attempt < 200; ++attempt) {
    must(write_file(path, "before\n"));
    auto before = must(capture_snapshot(repository, {}));
    must(write_file(path, "after!\n"));
    auto entries = must(before.folders[0].entries());
    auto& entry = entries.at(1);
    ASSERT_EQ(entry.name, "README.md");
    if (before.taken - entry.status.stamp.ctime > 10'000'000) continue;  // This process was held up.
    entry.status = must(status_at(AT_FDCWD, path)).value_or(Status{});
    std::string packed;
    for (const auto& each : entries) each.append_to(packed);
    before.folders[0].packed = packed;
    EXPECT_THAT(described(must(compare_worktree(before, {})).changes), ElementsAre("modified README.md"));
    return;
  }
  FAIL() << "no snapshot came within a tick of the write";
}

TEST_F(Changes, RehashNeedsNoStamp) {
  using namespace evidence;
  space.settle();
  auto before = must(capture_snapshot(must(git::repository_at(space.repo())), {}));
  space.ok("echo SAMPLE >README.md");
  auto entries = must(before.folders[0].entries());
  entries.at(1).status = must(status_at(AT_FDCWD, space.repo() + "/README.md")).value_or(Status{});
  std::string packed;
  for (const auto& each : entries) each.append_to(packed);
  before.folders[0].packed = packed;
  EXPECT_THAT(must(compare_worktree(before, {})).changes, IsEmpty());
  EXPECT_THAT(described(must(compare_worktree(before, {.rehash = true})).changes),
              ElementsAre("modified README.md"));
}

TEST_F(Changes, AWriteThroughAMappingIsFoundEvenOnTmpfs) {
  const auto in_memory = must(TempFolder::make("/dev/shm/lanekeep-test-"));
  for (const auto& tree : {space.root() + "/clone", in_memory.path()}) {
    space.ok("git clone -q . " + tree);
    space.tree = tree;
    space.settle();
    const auto* script = R"(python3 -c 'import mmap, os
m = mmap.mmap(os.open("README.md", os.O_RDWR), 0); m[0] = m[0] ^ 32')";
    EXPECT_THAT(space.after(script).changes, ElementsAre("modified README.md")) << tree;
    EXPECT_THAT(space.check_without_snapshot().changes, ElementsAre("modified README.md")) << tree;
  }
}

TEST_F(Changes, PuttingAFoldersTimeBackHidesNoNewName) {
  space.settle();
  EXPECT_THAT(space.after("touch -r src ../time; echo >src/new; touch -r ../time src").changes,
              ElementsAre("added src/new"));
}

TEST_F(Changes, TheIgnoreRulesFromBeforeApply) {
  const std::string hide =
      "echo a >>.gitignore; echo >a; mkdir d; echo '*' >d/.gitignore; echo >d/b;"
      "mkdir -p ~/.config/git; echo c >~/.config/git/ignore; echo >c; sed -i /build/d .gitignore; mkdir "
      "build; echo >build/o";
  EXPECT_THAT(space.after(hide).changes,
              ElementsAre("modified .gitignore", "added a", "added c", "added d/.gitignore", "added d/b"));
  EXPECT_THAT(space.check_without_snapshot().changes,
              ElementsAre("modified .gitignore", "added a", "added d/.gitignore", "added d/b"));
}

TEST_F(Changes, NoRuleIgnoresATrackedFile) {
  space.ok(
      "mkdir -p build/deep; echo >build/kept; echo >build/deep/away; git add -f build; git commit -qm x; rm "
      "-r build/deep");
  const auto report =
      space.after("echo x >build/kept; echo x >build/junk; mkdir build/deep; echo x >build/deep/away");
  EXPECT_THAT(report.changes, ElementsAre("added build/deep/away", "modified build/kept"));
  EXPECT_THAT(report.ignored, ElementsAre("added build/junk"));
}

TEST_F(Changes, IgnoredFilesAreInformationAndIgnoredFoldersAreNamed) {
  space.ok(
      "echo '*.log' >>.git/info/exclude; git config core.excludesFile '~/mine'; echo '*.swp' >~/mine;"
      "mkdir build venv; echo '*' >venv/.gitignore; touch build/old.o build/same.o old.log same.log "
      "gone.log");
  space.settle();
  const std::string script =
      "echo x >>old.log; rm -f gone.log; touch src/a.swp; echo x >>build/old.o; touch venv/new";
  auto report = space.after(script);
  EXPECT_EQ(report.code, 2);
  EXPECT_THAT(report.ignored, ElementsAre("deleted gone.log", "modified old.log", "added src/a.swp"));
  EXPECT_THAT(report.unexamined, ElementsAre("build", "venv"));
  EXPECT_THAT(report.notes, HasSubstr("not examined: build/ venv/"));

  report = space.check("--ignored");
  EXPECT_THAT(report.ignored, ElementsAre("modified build/old.o", "deleted gone.log", "modified old.log",
                                          "added src/a.swp", "modified venv/new"));
  EXPECT_THAT(report.unexamined, IsEmpty());

  space.snapshot("--ignored");
  space.lane("mv build/same.o build/new.o");
  EXPECT_THAT(space.check("--ignored").ignored, ElementsAre("added build/new.o", "deleted build/same.o"));
}

TEST_F(Changes, WhatTheHostRunsIsExaminedEvenWhereIgnored) {
  space.ok(
      "printf '.envrc\\n.vscode/\\n.claude/\\n.idea\\n' >>.gitignore; git config core.hooksPath build/hooks;"
      "mkdir -p .claude/worktrees/x build/hooks build/objects; echo {} >.claude/settings.json; echo same "
      ">src/.envrc");
  space.settle();
  const auto report = space.after(
      "echo evil >.envrc; mkdir -p .vscode .github/workflows; echo {} >.vscode/tasks.json; echo [] "
      ">.claude/settings.json;"
      "echo >.github/workflows/ci.yml; echo >build/hooks/pre-commit; ln -s /tmp .idea; echo same "
      ">src/.envrc");
  EXPECT_THAT(report.changes, ElementsAre("added .github/workflows/ci.yml!"));
  EXPECT_THAT(report.ignored, ElementsAre("modified .claude/settings.json!", "added .envrc!", "added .idea!",
                                          "added .vscode/tasks.json!", "added build/hooks/pre-commit!"));
  EXPECT_THAT(report.unexamined, ElementsAre(".claude/worktrees", "build/objects"));
  EXPECT_THAT(report.notes, HasSubstr("WARNING: .envrc (added, ignored by git)"));
}

TEST_F(Changes, ASubmodulesFilesAreJudgedByItsOwnRules) {
  space.ok(
      "git clone -q . ../origin; git submodule -q add ../origin lib; echo '*.c' >>.gitignore; git commit "
      "-qam lib");
  const auto report =
      space.after("echo x >>lib/README.md; echo >lib/new.c; mkdir lib/build; echo >lib/build/o");
  EXPECT_THAT(report.changes, ElementsAre("modified lib/README.md", "added lib/new.c"));
  EXPECT_THAT(report.unexamined, ElementsAre("lib/build"));
}

TEST_F(Changes, AConversionThatTheConfigNoLongerShowsIsStillSeenThrough) {
  space.ok(
      "rm README.md; git -c core.autocrlf=true checkout -q README.md; sleep 0.04; git -c core.autocrlf=true "
      "status");
  space.settle();
  EXPECT_THAT(space.after("printf 'sample\\r\\n' >README.md").changes, IsEmpty());
  space.lane("printf 'sam\\rple\\n' >README.md");
  EXPECT_THAT(space.check().changes, ElementsAre("modified README.md"));
}

TEST_F(Changes, FifosAndHugeFilesNeitherHangNorFillMemory) {
  space.ok("mkfifo old; truncate -s 200G huge grows");
  space.snapshot();
  space.lane("mkfifo new src/.gitignore; rm README.md; mkfifo README.md; truncate -s 300G grows more");
  const auto ran = space.sh("lane-evidence check --before $BEFORE . write");
  EXPECT_THAT(ran.err, StartsWith("FAIL: ownership violation: README.md grows more new src/.gitignore\n"));
  EXPECT_THAT(space.check().changes, Contains("type README.md"));
  EXPECT_EQ(space.check_without_snapshot().code, 0);
}

TEST_F(Changes, TreesDeeperThanOnePathAreWalkedUpToAStatedLimit) {
  const auto deepen = [](int levels) {
    return concat("python3 -c 'import os\nfor i in range(", levels,
                  "): os.makedirs(\"d\" * 19, exist_ok=True); os.chdir(\"d\" * 19)\nopen(\"leaf\", "
                  "\"a\").write(\"x\")'");
  };
  space.ok(deepen(600));
  EXPECT_THAT(space.after(deepen(600)).changes, ElementsAre(::testing::EndsWith("d/leaf")));
  space.lane(deepen(900));
  const auto report = space.check();
  EXPECT_EQ(report.code, 4);
  EXPECT_THAT(report.reasons, ElementsAre(HasSubstr("nested past 16384 bytes")));
}

TEST_F(Changes, AWideFolderIsSharedAmongThreadsAndLosesNothing) {
  space.ok("mkdir wide; cd wide; seq 9000 | xargs touch");
  EXPECT_THAT(space.after("echo >wide/8999; rm wide/17").changes,
              ElementsAre("deleted wide/17", "modified wide/8999"));
}

TEST(Unreadable, HooksThatGitCanRunAndWeCannotListAreAnError) {
  const Checked space(Git::kSystem, User::kOrdinary);
  space.init_repo();
  space.ok("mkdir ../hooks; git config core.hooksPath ../hooks");
  const auto report = space.after("echo x >>README.md; echo true >../hooks/pre-push; chmod 300 ../hooks");
  EXPECT_EQ(report.code, 4);
  EXPECT_THAT(report.reasons, ElementsAre(HasSubstr("cannot list")));
  space.ok("chmod 0 ../hooks");  // Now git cannot run them either.
  EXPECT_EQ(space.after("echo x >>README.md").code, 0);
}

TEST(Unreadable, WhatCannotBeReadIsAnErrorAndNeverAPass) {
  const Checked space(Git::kSystem, User::kOrdinary);
  space.init_repo();
  EXPECT_THAT(space.after("echo x >>src/main.c; chmod 0 src").reasons,
              ElementsAre(HasSubstr("cannot open the folder src")));
  space.ok("chmod 755 src");
  const auto report = space.after("echo SAMPLE >README.md; chmod 0 README.md");
  EXPECT_EQ(report.code, 4);
  EXPECT_THAT(report.reasons, ElementsAre(HasSubstr("cannot tell if README.md changed")));
  EXPECT_EQ(space.after("true").code, 2);
}

}  // namespace
}  // namespace lanekeep::test
