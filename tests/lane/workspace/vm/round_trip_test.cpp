// `lane run --vm`, `lane diff` and `lane apply`, on a real VM.
#include "tests/vmctl/support/vm_space.hpp"

namespace lanekeep::test {
namespace {

using RealVm = NeedsVm;

TEST_F(RealVm, WorkGoesInAndComesBackOnlyWhenApplied) {
  VmSpace space;
  space.write("../policy.json", R"({"files": {"hide": [".env"]}})");
  // With this many files the guest refreshes the index, which `git diff-files` then relies on.
  space.ok(R"(mkdir many; (cd many; seq 501 | xargs touch -d '1 hour ago'); echo committed >.env
              git add -A; git commit -qm second; echo secret >.env
              echo staged >>README.md; git add README.md; echo unstaged >>README.md; echo untracked >notes)");
  const auto before = space.ok("git status -s");

  const auto run = space.sh(R"(lane run --vm --policy ../policy.json -- sh -ec '
    git status -s; git log --format=%s; git diff-files --name-only; [ ! -s .env ]
    echo lane >>README.md; chmod +x notes; rm -r src; ln -s README.md src; printf "\0\1" >binary
    mkdir build; echo ignored >build/out')");
  ASSERT_THAT(run, Exits(0));
  EXPECT_EQ(run.out, "MM README.md\n?? notes\nsecond\nfirst\nREADME.md\n");
  EXPECT_EQ(space.ok("git status -s"), before);

  EXPECT_EQ(space.ok("lane diff last --json | jq -r '.changes[].path'"),
            "README.md\nbinary\nnotes\nsrc\nsrc/main.c\n");
  EXPECT_THAT(space.ok("lane diff last"), HasSubstr(" unstaged\n+lane\n"));

  space.ok("cp README.md ../was; echo newer >>README.md");
  EXPECT_THAT(space.sh("lane apply last"), IsRefusedWith("newer work at README.md"));
  EXPECT_FALSE(space.exists("binary"));

  space.ok("cp ../was README.md; lane apply last");
  EXPECT_EQ(space.ok("test -x notes; test ! -e build; readlink src; cat .env README.md"),
            "README.md\nsecret\nsample\nstaged\nunstaged\nlane\n");
  EXPECT_EQ(space.read("binary"), std::string("\0\1", 2));
}

TEST_F(RealVm, ALaneIsSetUpResumedTrimmedAppliedAndUndone) {
  VmSpace space;
  space.write("../policy.json", R"({"name": "day", "own": ["src/**"], "carry": ["build"],
                                    "setup": ["cat build/dep >generated"]})");
  space.ok("mkdir build; echo carried >build/dep");

  const auto first = space.sh(R"(lane run --vm --policy ../policy.json -- sh -ec '
    cat generated; pwd; echo talk >~/conversation; echo first >src/new')");
  ASSERT_THAT(first, Exits(0));
  EXPECT_THAT(first.out, StartsWith("carried\n"));
  EXPECT_THAT(first.err, HasSubstr("setup added generated"));

  const auto second = space.sh(R"(lane resume day -- sh -ec '
    cat generated; pwd; cat ~/conversation; echo second >>src/new; echo stray >>README.md')");
  ASSERT_THAT(second, Exits(1));
  EXPECT_EQ(second.out, first.out + "talk\n");
  EXPECT_THAT(second.err, Not(HasSubstr("setup added src/new")));

  // Where the patch cannot be kept, nothing is taken out of the result.
  EXPECT_THAT(
      space.sh("p=$LANEKEEP_HOME/lanes/day/changes.patch; mv $p $p.x; lane undo day --unowned; mv $p.x $p")
          .err,
      HasSubstr("nothing was undone"));
  EXPECT_THAT(
      space.ok("lane undo day --unowned; lane apply day; cat $LANEKEEP_HOME/lanes/day/before-undo.patch"),
      HasSubstr("+stray"));
  EXPECT_EQ(space.ok("git status -s; cat src/new"), "?? src/new\nfirst\nsecond\n");
  EXPECT_EQ(space.ok("lane undo day; git status -s"), "");
}

TEST_F(RealVm, PrivateGitLastsThroughARefreshAndTheWorkIsMerged) {
  VmSpace space;
  space.ok(R"(git config --global user.name Operator; git config --global user.email op@example.invalid
              seq 30 >numbers; git add numbers; git commit -qm Numbers; echo SECRET | tee .env .env.example
              mkdir -p .git/hooks; printf '#!/bin/sh\necho hook\n' >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit)");
  const auto first =
      space.sh(R"(lane run --vm --git private --name a --hide '**/.env*' --show .env.example -- sh -ec '
    ls -d .env*; echo lane >>numbers; git commit -qam Work; git branch side; echo bad >.env.new; git push || echo $?')");
  EXPECT_THAT(first, Exits(3));
  EXPECT_EQ(first.out, ".env.example\n86\n");
  EXPECT_THAT(first.err, HasSubstr("hook\n"));

  space.ok("lane amend a --waive-refusals; sed -i '1s/.*/mine/' numbers; git commit -qnam Mine");
  EXPECT_EQ(
      space.ok(
          "lane resume a --refresh -- sh -ec 'git log -2 --format=%s; git branch --list side; touch loose'"),
      "Work\nMine\n  side\n");
  EXPECT_EQ(
      space.ok(R"(sed -i '2s/.*/later/' numbers; lane apply a; sed -n '1,2p;$p' numbers; test ! -e .env.new
                        lane commit a --keep-commits -m Rest >&2; git log -3 --format=%s lane/a)"),
      "mine\nlater\nlane\nRest\nWork\nMine\n");
}

}  // namespace
}  // namespace lanekeep::test
