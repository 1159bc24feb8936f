// `lane diff` and `lane apply`, on a lane whose round trip was made without a VM.
#include <fcntl.h>

#include <cstdlib>

#include "common/host/digest.hpp"
#include "common/wire/json.hpp"
#include "evidence/verdict.hpp"
#include "lane/record/record.hpp"
#include "lane/workspace/transfer/replace.hpp"
#include "tests/lane/workspace/trip.hpp"
#include "tests/support/terminal.hpp"

namespace lanekeep::test {
namespace {

class Commands : public ::testing::Test, protected Trip {
 protected:
  Commands() {
    space.init_repo();
    space.environment["LANEKEEP_HOME"] = at("lanekeep");
  }

  // Leaves what `lane run --vm --name one --own OWNED -- sh -c SCRIPT` would.
  void run_lane(const std::string& script, const std::string& owned = "**",
                registry::Place place = registry::Place::kVm) {
    send();
    in_guest(script);
    fetch();
    ::setenv("LANEKEEP_HOME", at("lanekeep").c_str(), 1);
    auto lanes = must(registry::Registry::open());
    ::unsetenv("LANEKEEP_HOME");
    registry::Lane lane{.name = "one",
                        .repository = baseline().repository().common_folder,
                        .worktree = worktree,
                        .place = place,
                        .owned = {owned},
                        .run_folder = lanes.folder_of("one"),
                        .folder = lanes.folder_of("one")};
    const auto lease = must(lanes.begin(lane, [](const auto&) { return Result<>{}; }));
    while_running = space.sh("lane diff one; lane apply one").err;

    const evidence::Findings findings{.changes = changes};
    const auto verdict = judge(findings, {}, {.owned = {owned}});
    const auto patch = must(open_file(lane.run_folder + "/changes.patch", O_WRONLY | O_CREAT));
    must(baseline().write_patch(changes, overlay.root, patch.get()));
    must(write_file(lane.run_folder + "/manifest.json", to_json_text(encode(verdict, findings))));
    space.ok(concat("cp -a ../baseline ../lane/result ", lane.run_folder));
    lane.verdict = static_cast<int>(verdict.code);
    lane.state = lane.verdict == 0 ? registry::State::kReady : registry::State::kFailed;
    lane.note = verdict.summary;
    auto record = must(record::Record::open(lanes, lane, {}));
    must(record.audit(record::Patch{must(sha256_of_file(lane.files().patch()))}));
    must(record.audit(record::Verdict{.code = *lane.verdict}));
  }

  std::string while_running;
};

TEST_F(Commands, ADiffToAPipeIsExactAndStartsFromTheBaseline) {
  space.ok("echo earlier >>README.md");
  run_lane(
      R"(printf '\033[2J\r\n\377' >>README.md; head -c 3000 /dev/urandom >binary; ln -s src link; rm src/main.c)");
  space.ok("lane diff last | git apply");
  in_guest("rmdir src");
  EXPECT_EQ(contents_of(worktree), contents_of(at("guest")));
}

TEST_F(Commands, ADiffOnATerminalStaysText) {
  run_lane(
      R"sh(printf '\tred\033[31m\r\302\233\342\200\256\n' >>README.md; echo a >"$(printf 'name\033]0;x\a')")sh");
  const auto on_terminal = [&](const char* variables) {
    UserTerminal terminal(space.shell(concat(variables, " lane diff one")));
    EXPECT_EQ(terminal.finish(), 0);
    return terminal.screen();
  };
  EXPECT_THAT(space.ok("lane diff one"), HasSubstr("red\033[31m"));
  const auto plain = on_terminal("NO_COLOR=1");
  EXPECT_THAT(plain, Not(HasSubstr("\033")));
  EXPECT_THAT(plain, HasSubstr("+\tred\\x1b[31m\\x0d\\xc2\\x9b\\xe2\\x80\\xae\r\n"));
  EXPECT_THAT(on_terminal("TERM=xterm"), HasSubstr("\033[32m+\tred\\x1b[31m"));
}

TEST_F(Commands, ADiffAsJsonHasTheVerdictTheChangesAndWhatWasLeftOut) {
  hidden = {".env"};
  run_lane("echo more >>README.md; echo a >.env");
  EXPECT_EQ(
      space.ok(
          R"(lane diff one --json | jq -c '[.lane, .state, .verdict.code, .changes[].path, .withheld]')"),
      R"(["one","ready",0,"README.md",[".env"]])"
      "\n");
  EXPECT_EQ(space.ok("lane diff one --json | jq -j .patch"), space.ok("lane diff one"));
  EXPECT_THAT(space.sh("lane diff one").err, HasSubstr("hidden: .env"));
}

TEST_F(Commands, AReaderThatLeavesEarlyIsNoError) {
  run_lane("seq 100000 >large");
  EXPECT_EQ(space.sh("{ lane diff one; echo $? >&2; } | head -n 1").err, "0\n");
}

TEST_F(Commands, ApplyLandsALaneOnceAndPointsOutWhatTheHostWouldRun) {
  run_lane("echo more >>README.md; echo 'export A=1' >.envrc");
  const auto applied = space.sh("cd /; lane apply one");
  EXPECT_THAT(applied, Exits(0));
  EXPECT_THAT(applied.err, HasSubstr("applied 2 changes"));
  EXPECT_THAT(applied.err, HasSubstr(".envrc: "));
  EXPECT_EQ(contents_of(worktree), contents_of(at("guest")));
  EXPECT_EQ(space.ok("lane diff one --json | jq -r .state"), "completed\n");

  space.ok("echo mine >README.md");
  EXPECT_THAT(space.ok("lane apply one 2>&1"), HasSubstr("nothing left to apply"));
  EXPECT_EQ(space.read("README.md"), "mine\n");
}

TEST_F(Commands, ApplyNamesAConflictAndWorksOnceItIsGone) {
  run_lane("echo more >>README.md; echo a >new");
  space.ok("echo mine >>README.md");
  const auto refused = space.sh("lane apply one --json >../report");
  EXPECT_THAT(refused, Exits(125));
  EXPECT_THAT(refused.err, HasSubstr("newer work at README.md"));
  EXPECT_EQ(space.ok("jq -c '[.applied, .conflicts]' ../report"), "[false,[\"README.md\"]]\n");
  EXPECT_FALSE(space.exists("new"));

  EXPECT_EQ(space.ok("git stash -q; lane apply last --json | jq -c '[.applied, .changes[].path]'"),
            "[true,\"README.md\",\"new\"]\n");
}

TEST_F(Commands, ApplyRefusesAFailedVerdictWhoseDiffCanStillBeRead) {
  run_lane("echo more >>README.md; echo a >src/new", "src/**");
  const auto refused = space.sh("lane apply one");
  EXPECT_THAT(refused, Exits(125));
  EXPECT_THAT(refused.err, HasSubstr("ownership violation"));
  EXPECT_EQ(space.ok("git status -s"), "");
  EXPECT_THAT(space.ok("lane diff one"), HasSubstr("+more"));
}

TEST_F(Commands, ALaneThatIsRunningInPlaceOrUnknownIsRefused) {
  run_lane("echo more >>README.md", "**", registry::Place::kInPlace);
  EXPECT_THAT(split(while_running, '\n'),
              ElementsAre(HasSubstr("still running"), HasSubstr("still running")));
  EXPECT_THAT(space.sh("lane apply one").err, HasSubstr("did not run in a VM"));
  EXPECT_THAT(space.sh("lane apply two").err, HasSubstr("no lane named 'two'"));
  EXPECT_EQ(space.ok("git status -s"), "");
}

TEST_F(Commands, ApplyWaitsForALaneThatRunsInTheSameWorkTree) {
  run_lane("echo a >src/new", "src/**");
  const auto idle = must(spawn(space.shell(
      "exec lane run --name idle --read-only -- sh -c 'echo up; exec sleep 600' >../up 2>&1 </dev/null")));
  wait_until([&] { return contains(read_file(at("up")).value_or(""), "up\n"); });
  EXPECT_THAT(space.sh("lane apply one").err, HasSubstr("lane idle is running in this work tree"));
  EXPECT_FALSE(space.exists("src/new"));
  EXPECT_THAT(space.sh("lane stop idle && lane apply one"), Exits(0));
}

TEST_F(Commands, ARunFirstSettlesAnApplyThatWasKilled) {
  const auto before = contents_of(worktree);
  auto killed = in_child([&] {
    must(transfer::replace_paths({.worktree = worktree,
                                  .paths = {{"new", 0100644}},
                                  .write_content = [](const std::string&, int) -> Result<> { ::_exit(0); }},
                                 transfer::journal_for(at("lanekeep"), worktree)));
    return 1;
  });
  ASSERT_EQ(must(killed.wait()), 0);
  ASSERT_NE(contents_of(worktree), before);
  EXPECT_THAT(space.sh("lane run --read-only -- true"), Exits(0));
  EXPECT_EQ(contents_of(worktree), before);
}

TEST_F(Commands, UndoTakesBackAnAppliedLaneButNotOverNewerWork) {
  const auto before = contents_of(worktree);
  run_lane("echo more >>README.md; rm -r src; ln -s README.md src");
  space.ok("lane apply one; cp README.md ../applied; echo mine >>README.md");
  EXPECT_THAT(space.sh("lane undo one").err, HasSubstr("newer work at README.md"));
  space.ok("cp ../applied README.md; lane undo one");
  EXPECT_EQ(contents_of(worktree), before);
}

TEST_F(Commands, UndoOfAnAppliedLaneBringsBackPermissionsAndFolders) {
  space.ok("mkdir -m 700 private was-empty; echo a >private/key; chmod 600 private/key; chmod 744 README.md");
  const auto* listing = "find . -name .git -prune -o -printf '%p %m\\n' | sort";
  const auto before = space.ok(listing);
  run_lane("rm -r private; chmod -x README.md; mkdir -p new/deep was-empty; touch new/deep/a was-empty/a");
  space.ok("lane apply one; test ! -e private; lane undo one");
  EXPECT_EQ(space.ok(listing), before);
}

TEST_F(Commands, UndoBeforeApplyEmptiesTheResultAndLeavesTheWorkTreeAlone) {
  run_lane("echo more >>README.md; rm src/main.c");
  space.ok("echo more >>README.md; lane undo one; lane apply one");
  EXPECT_EQ(space.ok("git status -s"), " M README.md\n");
  EXPECT_THAT(must(transfer::paths_of(must(transfer::load_result(at("lanekeep/lanes/one/result"))))),
              IsEmpty());
}

TEST_F(Commands, LaneLoadsNoSharedLibarchive) {
  const auto loaded = space.ok("ldd " + space.install().bin("lane"));
  EXPECT_THAT(loaded, HasSubstr("libc.so"));
  EXPECT_THAT(loaded, Not(HasSubstr("libarchive")));
}

}  // namespace
}  // namespace lanekeep::test
