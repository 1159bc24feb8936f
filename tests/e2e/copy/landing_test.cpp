// A copy's work meets the operator's: apply, undo and refresh.
#include <random>

#include "tests/e2e/copy/copy_space.hpp"
#include "tests/support/faults.hpp"

namespace lanekeep::test {
namespace {

class Landing : public ::testing::Test {
 protected:
  CopySpace space;
  const std::string ends = "sed -n '1p;$p' numbers";
};

TEST_F(Landing, MergesWithNewerWorkAndUndoGivesThatBack) {
  space.ok(CopySpace::run("sed -i '$s/.*/lane/' numbers; echo lane >>src/main.c; echo same >both"));
  for (const auto* newer :
       {"sed -i '1s/.*/mine/' numbers; chmod +x src/main.c; echo same >both", "git commit -qam Mine"})
    space.ok(newer);
  space.ok("sed -i '2s/.*/uncommitted/' numbers");
  const auto before = space.checkout();
  EXPECT_EQ(
      space.ok("lane apply a --json | jq -c .merged; " + ends + "; test -x src/main.c; tail -n 1 src/main.c"),
      "[\"numbers\",\"src/main.c\"]\nmine\nlane\nlane\n");
  const auto after = space.checkout();
  EXPECT_THAT(space.sh("lane commit a -m x").out, HasSubstr("apply merged your own work into numbers"));
  space.ok("lane undo a");
  EXPECT_EQ(space.checkout(), before);
  space.ok("lane redo a");
  EXPECT_EQ(space.checkout(), after);
  EXPECT_THAT(space.sh("echo later >>numbers; lane undo a").err, HasSubstr("newer work at numbers"));
}

TEST_F(Landing, AnEditFollowsTheLanesRename) {
  space.ok(CopySpace::run("mv numbers src/moved") + "; echo mine >>numbers");
  const auto before = space.checkout();
  EXPECT_EQ(space.ok("lane apply a; test ! -e numbers; tail -n 1 src/moved"), "mine\n");
  space.ok("lane undo a");
  EXPECT_EQ(space.checkout(), before);
}

TEST_F(Landing, AConflictWritesNothingAndBothWaysOutWork) {
  space.ok(CopySpace::run("sed -i '1s/.*/lane/' numbers; touch new") + "; sed -i '1s/.*/mine/' numbers");
  const auto before = space.checkout();
  const auto refused = space.sh("lane apply a");
  EXPECT_THAT(refused, Exits(125));
  EXPECT_THAT(refused.err, ::testing::ContainsRegex("newer work at numbers;.*--markers.*lane commit a -m"));
  EXPECT_EQ(space.checkout(), before);

  EXPECT_EQ(space.ok("lane apply a --markers; head -n 5 numbers; ls new"),
            "<<<<<<< yours\nmine\n=======\nlane\n>>>>>>> the lane's\nnew\n");
  space.ok("lane undo a");
  EXPECT_EQ(space.checkout(), before);

  space.ok("git checkout -q .; " + CopySpace::run("sed -i '1s/.*/lane/' numbers", "--name b"));
  EXPECT_EQ(
      space.ok(
          "sed -i '1s/.*/mine/' numbers; lane commit b -m Work >&2; git show lane/b:numbers | head -n 1"),
      "lane\n");
}

TEST_F(Landing, WhatCannotBeMarkedStaysInTheLane) {
  space.ok(CopySpace::run("rm README.md; printf 'a\\0' >binary; touch new") +
           "; echo mine >>README.md; printf 'b\\0' >binary");
  EXPECT_EQ(
      space.ok(
          "lane apply a --markers --json | jq -c .remaining; tail -n 1 README.md; head -c 1 binary; ls new"),
      "[\"README.md\",\"binary\"]\nmine\nbnew\n");
  EXPECT_THAT(space.sh("lane discard a").err, HasSubstr("has not landed"));
  for (const auto* again : {"lane apply a", "lane apply a --markers"}) {
    const auto ran = space.sh(again);
    EXPECT_THAT(ran, Exits(125));
    EXPECT_THAT(ran.err, ::testing::AllOf(HasSubstr("lane commit a -m"), Not(HasSubstr("--markers"))));
  }
}

TEST_F(Landing, WorkGoesToItsBranchBesideALaneInPlaceAndApplySaysWhereItIs) {
  space.ok(CopySpace::run("echo lane >>numbers"));
  space.ok(
      R"(rm -f ../out; { until grep -qs waiting ../out; do sleep 0.02; done; lane commit a -m Work >&2; echo; } |
              lane run --name b --own docs --allow-empty -- sh -c 'echo waiting; read -r _' >../out)");
  EXPECT_EQ(space.ok("git log -1 --format=%s lane/a"), "Work\n");
  EXPECT_THAT(space.sh("lane apply a").err, HasSubstr("`git merge lane/a`"));
  EXPECT_THAT(space.sh(CopySpace::resume("touch new")).err, HasSubstr("lane/a only if you have merged"));
}

TEST_F(Landing, DiscardSaysHowToSeeTheWorkOfAKilledLane) {
  space.ok(R"(lane run --copy --name a -- sh -c 'touch new; echo waiting; sleep 60' >../out &
              until grep -qs waiting ../out; do sleep 0.02; done; kill -9 $!; wait)");
  EXPECT_THAT(space.sh("lane discard a").err, HasSubstr("`lane resume a -- true` shows it"));
  EXPECT_THAT(space.sh("lane resume a -- true").err, HasSubstr("added     new"));
}

TEST_F(Landing, ARefreshDoesNotDropWorkThatIsNowIgnored) {
  space.ok(CopySpace::run("mkdir out; echo lane >out/x; echo lane >>numbers") + "; echo /out >>.gitignore");
  const auto refused = space.sh(CopySpace::resume("true", "--refresh"));
  EXPECT_THAT(refused, Exits(125));
  EXPECT_THAT(refused.err, HasSubstr("now ignores out/x"));
  space.ok("lane apply a --only out/x; " + CopySpace::resume("true", "--refresh"));
  EXPECT_EQ(space.ok("lane apply a; cat out/x; tail -n 1 numbers"), "lane\nlane\n");
}

TEST_F(Landing, TheGateNamesNewFilesThatGitWouldIgnore) {
  space.ok(CopySpace::run("echo numbers >>.gitignore; echo x >>numbers; touch plain"));
  EXPECT_THAT(space.ok("lane gate commit a"), Not(HasSubstr("WARNING")));
  space.ok(CopySpace::resume("mkdir own; echo '*' >own/.gitignore; touch own/made"));
  EXPECT_THAT(space.ok("lane gate commit a"), HasSubstr("WARNING: it holds own/.gitignore, own/made, which"));
}

TEST_F(Landing, OnlyLandsAPartAndKeepsTheRest) {
  const auto before = space.checkout();
  space.ok(CopySpace::run("echo lane >>numbers; echo lane >>src/main.c; touch src/new"));
  EXPECT_THAT(space.sh("lane apply a --only docs").err, HasSubstr("matches nothing"));
  EXPECT_EQ(space.ok("lane apply a --only 'src/**'; git status -s"), " M src/main.c\n?? src/new\n");
  EXPECT_EQ(space.ok("lane status a | grep -o '[^ ]* (applied)'"),
            "src/main.c (applied)\nsrc/new (applied)\n");
  space.ok("lane undo a");
  EXPECT_EQ(space.checkout(), before);
  EXPECT_EQ(space.ok("lane redo a; git status -s"), " M src/main.c\n?? src/new\n");

  // The follow-up goes on from what has landed, and takes some of that back.
  space.ok(CopySpace::resume("echo again >>src/main.c; rm src/new"));
  EXPECT_EQ(space.ok("lane apply a; git status -s; tail -n 2 src/main.c"),
            " M numbers\n M src/main.c\nlane\nagain\n");
  space.ok("lane undo a");
  EXPECT_EQ(space.checkout(), before);
}

TEST_F(Landing, SaysWhenDependenciesNeedInstalling) {
  space.ok(CopySpace::run("touch src/new", "--name plain") + ';' +
           CopySpace::run("echo {} >src/package-lock.json"));
  EXPECT_THAT(space.sh("lane apply plain").err, Not(HasSubstr("dependencies")));
  EXPECT_THAT(space.sh("lane apply a").err,
              ::testing::ContainsRegex("install the dependencies.*src/package-lock.json"));
}

TEST_F(Landing, NoMergeDriverRuns) {
  space.ok("echo '* merge=own' >.git/info/attributes; git config merge.own.driver 'touch ../ran'");
  space.ok(CopySpace::run("echo lane >>numbers") + "; sed -i '1s/.*/mine/' numbers");
  EXPECT_EQ(space.ok("lane apply a; " + ends), "mine\nlane\n");
  EXPECT_FALSE(space.exists("../ran"));
}

// Git's own merge is the judge, on edits to so few lines that they often meet.
TEST_F(Landing, AgreesWithGitOnRandomEdits) {
  std::mt19937 random(20270101);
  const auto edits = [&](const std::string& word) {
    std::string script = "true";
    for (auto count = random() % 3 + 1; count > 0; --count) {
      const auto line = random() % 20 + 1;
      script += concat("; sed -i '", line, Strings{"d", "s/.*/" + word + '/', "a " + word}[random() % 3],
                       "' numbers");
    }
    return script;
  };
  for (int round = 0; round < 15; ++round) {
    const auto lanes = edits("lane"), mine = edits("mine");
    SCOPED_TRACE(concat(lanes, '\n', mine));
    space.ok(concat("git switch -qc theirs; ", lanes, "; git commit -qam Theirs; git switch -q main; ",
                    CopySpace::run(lanes), "; ", mine, "; git commit -qam Mine"));
    const auto by_git =
        space.sh("git merge -q theirs >&2 && cat numbers; s=$?; git reset -q --hard ORIG_HEAD; exit $s");
    const auto by_lane = space.sh("lane apply a && cat numbers");
    EXPECT_EQ(by_lane.out, by_git.out);
    space.ok("git reset -q --hard HEAD~; git branch -qD theirs; lane discard a --force");
  }
}

TEST_F(Landing, RefreshBringsNewerWorkIntoTheCopy) {
  space.add_dependencies();
  space.ok(CopySpace::run(
      "echo lane >>numbers; rm README.md; mkdir build; echo built | tee build/a node_modules/a"));
  space.ok("sed -i '1s/.*/mine/' numbers; git commit -qam Mine; git mv src lib");
  EXPECT_EQ(space.ok(CopySpace::resume("head -n 1 numbers; ls")), "1\nbuild\nnode_modules\nnumbers\nsrc\n");
  EXPECT_EQ(space.ok(CopySpace::resume(ends + "; ls; git log -1 --format=%s; cat build/a node_modules/a",
                                       "--refresh")),
            "mine\nlane\nbuild\nlib\nnode_modules\nnumbers\nMine\nbuilt\nbuilt\n");
  EXPECT_EQ(space.ok("lane diff a --json | jq -r '.changes[].path'"), "README.md\nnumbers\n");
  EXPECT_EQ(space.ok("lane commit a -m Work >&2; git log -2 --format=%s lane/a"), "Work\nMine\n");
}

TEST_F(Landing, ARefreshThatConflictsChangesNothingUnlessMarked) {
  space.ok(CopySpace::run("sed -i '1s/.*/lane/' numbers") + "; sed -i '1s/.*/mine/' numbers");
  const auto patch = space.ok("lane diff a");
  EXPECT_THAT(space.sh(CopySpace::resume("true", "--refresh")).err,
              HasSubstr("conflicts with newer work at numbers"));
  EXPECT_EQ(space.ok("lane diff a; lane gate commit a >&2"), patch);
  EXPECT_THAT(space.sh("lane resume a --refresh --markers -- no-such-agent"), Exits(127));
  EXPECT_THAT(space.sh("lane apply a").err, HasSubstr("refreshed after its verdict"));
  EXPECT_EQ(space.ok(CopySpace::resume("sed -i '/^[<=>]/d' numbers") + "; lane apply a; head -n 2 numbers"),
            "mine\nlane\n");
}

TEST_F(Landing, ARefreshForgivesNoRefusedCall) {
  EXPECT_THAT(space.sh(CopySpace::run("touch new; git commit -am x || true")), Exits(3));
  EXPECT_THAT(space.sh(CopySpace::resume("true", "--refresh")), Exits(3));
}

class LandingFaults : public Landing, public ::testing::WithParamInterface<Fault> {};
INSTANTIATE_TEST_SUITE_P(, LandingFaults,
                         ::testing::Values(Fault::kFullOnce, Fault::kFullFromThenOn, Fault::kKillAll),
                         [](const auto& fault) { return name_of_fault(fault.param); });

TEST_P(LandingFaults, ApplyIsAllOrNothingAndUndoTakesItBack) {
  space.ok(CopySpace::run("echo lane >>numbers; rm README.md; mkdir d; touch d/new") +
           "; sed -i '1s/.*/mine/' numbers");
  const auto before = space.checkout();
  sweep_faults(space, {.command = "lane apply a", .fault = GetParam(), .sample = 40},
               [&](const Struck& struck) {
                 SCOPED_TRACE(struck.call);
                 EXPECT_EQ(space.ok("lane apply a; git status -s; " + ends),
                           " D README.md\n M numbers\n?? d/\nmine\nlane\n");
                 space.ok("lane undo a");
                 EXPECT_EQ(space.checkout(), before);
               });
}

// Only the host's own steps: a tracer cannot follow the guard.
bool is_the_hosts(const std::string& call) { return call.starts_with("lane "); }

TEST_P(LandingFaults, ARunLeavesTheCheckoutAsItWasAndTheNextCopyWhole) {
  space.ok("mkdir build; echo built >build/a; " + CopySpace::run("echo bad >>numbers") +
           "; lane discard a --force");
  const auto before = space.checkout();
  const auto command = CopySpace::run("echo bad >>numbers");
  sweep_faults(space, {.command = command, .fault = GetParam(), .sample = 25, .only = is_the_hosts},
               [&](const Struck& struck) {
                 SCOPED_TRACE(struck.call);
                 EXPECT_EQ(space.checkout(), before);
                 EXPECT_EQ(space.ok("lane discard a --force || true; " +
                                    CopySpace::run("tail -n 1 numbers; cat build/a", "--allow-empty")),
                           "30\nbuilt\n");
               });
}

TEST_P(LandingFaults, ARefreshLosesNoWork) {
  space.ok(CopySpace::run("echo lane >>numbers; touch new") + "; sed -i '1s/.*/mine/' numbers");
  const auto before = space.checkout();
  const std::string command = "lane resume a --refresh -- true";
  sweep_faults(space, {.command = command, .fault = GetParam(), .sample = 25, .only = is_the_hosts},
               [&](const Struck& struck) {
                 SCOPED_TRACE(struck.call);
                 EXPECT_EQ(space.checkout(), before);
                 EXPECT_EQ(space.ok(command + "; lane apply a; ls new; " + ends), "new\nmine\nlane\n");
               });
}

}  // namespace
}  // namespace lanekeep::test
