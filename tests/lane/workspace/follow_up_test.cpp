// What a VM is given besides the baseline: carried paths, HOME, an earlier result, and its setup's changes.
#include <fcntl.h>

#include "common/tar/writer.hpp"
#include "tests/lane/workspace/trip.hpp"

namespace lanekeep::test {
namespace {

class FollowUp : public ::testing::Test, protected Trip {
 protected:
  FollowUp() {
    space.init_repo();
    extras.home = at("lane/home");
  }

  void resume() {
    extras.earlier_result = at("lane/result");
    send_again();
  }

  // Packs with HOME, and returns what came of that part.
  Result<> fetch_with_home(const transfer::ResultLimits& home_limits = {}) {
    pack(at("guest-home"));
    Result<> home = fail("not read");
    overlay = must(transfer::read_result(
        must(open_file(at("packed.tar"), O_RDONLY)).get(), at("lane/result"), baseline(), hidden, limits,
        [&](tar::Reader& rest) { home = transfer::read_home(rest, extras.home, home_limits); }));
    return home;
  }
};

TEST_F(FollowUp, CarriedPathsGoInLessWhatIsHiddenAndDoNotComeBack) {
  space.ok(
      R"(mkdir -p build/deps/empty build/deps/.git build/other; cd build; echo a >deps/tool; chmod +x deps/tool
              ln -s tool deps/link; mkfifo deps/pipe; echo a >deps/tracked; git add -f deps/tracked
              echo CANARY | tee deps/key deps/.git/config other/file)");
  hidden = {"build/deps/key"};
  extras.carried_from = worktree;
  extras.carried = {"build/deps", "build/deps/tool"};
  send();
  EXPECT_THAT(contents_of(at("guest/build")), ElementsAre("deps/", "deps/empty/", "deps/link -> tool",
                                                          "deps/tool* = a\n", "deps/tracked = a\n"));
  EXPECT_THAT(must(read_file(at("bundle.tar"))), Not(HasSubstr("CANARY")));
  in_guest("echo b >build/deps/tool");
  EXPECT_THAT(fetch(), IsEmpty());
}

TEST_F(FollowUp, AResumedLaneStartsWhereItLeftOffAndItsResultIsCumulative) {
  space.ok(
      "mkdir ../outside; echo canary >../outside/a; ln -s ../outside link; echo a >file; echo a >reverted");
  send();
  in_guest(
      R"(echo first >>README.md; rm -r src link file; echo a >src; mkdir link file; echo b >link/a; echo c >file/a
              echo x >added; chmod +x added; echo x >dropped; echo b >reverted)");
  fetch();
  const auto left = contents_of(at("guest"));
  space.ok("echo operator >>README.md");

  resume();
  EXPECT_EQ(contents_of(at("guest")), left);
  EXPECT_EQ(space.read("../outside/a"), "canary\n");
  in_guest("echo second >>README.md; rm dropped; echo a >reverted");
  fetch();
  EXPECT_FALSE(must(transfer::paths_of(overlay)).contains("reverted"));
  space.ok("git checkout -q README.md");
  must(apply());
  EXPECT_EQ(contents_of(worktree), contents_of(at("guest")));
  EXPECT_EQ(space.read("README.md"), "sample\nfirst\nsecond\n");
}

TEST_F(FollowUp, TheEarlierResultStaysUntilTheNextIsWhole) {
  send();
  in_guest("echo first >added");
  fetch();
  in_guest("echo second >added");
  const auto archive = pack();
  must(write_file(at("cut.tar"), archive.substr(0, archive.size() - 1536)));
  EXPECT_FALSE(transfer::read_result(must(open_file(at("cut.tar"), O_RDONLY)).get(), at("lane/result"),
                                     baseline(), {}, {}));
  EXPECT_THAT(contents_of(overlay.root), ElementsAre("added = first\n"));
  must(fetch_with_home());
  EXPECT_THAT(contents_of(overlay.root), ElementsAre("added = second\n"));
  EXPECT_THAT(must(list_folder(at("lane"))), ElementsAre("home", "result"));
}

TEST_F(FollowUp, APathLeavesAResultOnlyIfTheRestHasRoomForIt) {
  send();
  in_guest("rm -r src README.md; echo a >src; mkdir README.md; echo a >README.md/a");
  fetch();
  for (const auto* path : {"README.md", "src/main.c"}) {
    EXPECT_THAT(error_of(transfer::drop_from_result(at("lane/result"), {path})), HasSubstr("in the way"));
  }
  must(transfer::drop_from_result(at("lane/result"), {"src", "src/main.c"}));
  EXPECT_THAT(must(transfer::paths_of(must(transfer::load_result(at("lane/result"))))),
              ElementsAre("README.md", "README.md/a"));
}

TEST_F(FollowUp, WhatSetupChangedIsNotTheLanesUnlessTheLaneChangesItToo) {
  const auto* setup = "echo setup >>README.md; echo setup >lock; echo setup >generated; rm .gitignore";
  send();
  in_guest(setup);
  EXPECT_THAT(settle(), ElementsAre(".gitignore", "README.md", "generated", "lock"));
  EXPECT_THAT(fetch(), IsEmpty());
  in_guest("echo lane >>src/main.c; echo SETUP >lock; rm generated");
  EXPECT_THAT(fetch(), ElementsAre("added lock", "modified src/main.c"));

  resume();
  in_guest(setup);
  settle();
  EXPECT_THAT(fetch(), ElementsAre("added lock", "modified src/main.c"));
}

TEST_F(FollowUp, HomeComesBackAndGoesInAgainAsItWas) {
  send();
  in_guest(R"(cd ../guest-home; mkdir -p .agent/empty scratch/.git; chmod 700 .agent; echo talk >.agent/log
              touch -d @1000000000 .agent/log; echo a >scratch/.git/HEAD; ln -s /etc link; mkfifo pipe)");
  must(fetch_with_home());
  resume();
  EXPECT_EQ(in_guest("cd ../guest-home; cat .agent/log scratch/.git/HEAD; stat -c %a .agent; stat -c %Y "
                     ".agent/log; readlink link; ls -A . .agent | xargs"),
            "talk\na\n700\n1000000000\n/etc\n.: .agent link scratch .agent: empty log\n");
}

TEST_F(FollowUp, AHomePastItsLimitsCostsNeitherTheResultNorTheHomeBefore) {
  send();
  in_guest("echo first >../guest-home/log");
  must(fetch_with_home());
  in_guest("echo lane >added; seq 1000 >../guest-home/log; touch ../guest-home/more");
  EXPECT_THAT(error_of(fetch_with_home({.bytes = 1000})), HasSubstr("larger than"));
  EXPECT_THAT(error_of(fetch_with_home({.entries = 1})), HasSubstr("more than 1 "));
  EXPECT_THAT(contents_of(overlay.root), ElementsAre("added = lane\n"));
  EXPECT_THAT(contents_of(extras.home), ElementsAre("log = first\n"));
}

TEST_F(FollowUp, ABadHomeIsRefusedAndWritesNothingOutside) {
  using tar::Kind;
  space.ok("mkdir ../outside ../lane");
  const tar::Entry link{.name = "home/l", .kind = Kind::kSymlink, .target = at("outside")};
  const tar::Entry file_link{.name = "home/f", .kind = Kind::kSymlink, .target = at("outside/x")};
  const auto read = [&](std::vector<tar::Entry> entries) {
    const auto file = must(open_file(at("home.tar"), O_RDWR | O_CREAT | O_TRUNC));
    tar::Writer writer(file.get());
    entries.push_back({.name = "end"});
    for (const auto& entry : entries) must(writer.add(entry));
    must(writer.finish());
    ::lseek(file.get(), 0, SEEK_SET);
    auto reader = must(tar::Reader::open(file.get()));
    return transfer::read_home(reader, extras.home, {});
  };
  const std::vector<tar::Entry> bad{{.name = "home/l/x"},
                                    {.name = "home/l/x", .kind = Kind::kFolder},
                                    {.name = "home/f"},
                                    {.name = "home/../../outside/x"},
                                    {.name = "home/" + at("outside/x")},
                                    {.name = "tree/x"},
                                    {.name = "home/unlisted/x"},
                                    {.name = "home/d", .kind = Kind::kDevice},
                                    {.name = "home/h", .kind = Kind::kHardLink, .target = "home/l"}};
  for (const auto& entry : bad) {
    EXPECT_FALSE(read({link, file_link, entry})) << entry.name;
    EXPECT_EQ(space.ok("find ../outside ../lane -mindepth 1"), "") << entry.name;
  }
  must(read({link, file_link, {.name = "home/s", .mode = 06700}}));
  EXPECT_EQ(space.ok("stat -c %a ../lane/home/s"), "700\n");
}

}  // namespace
}  // namespace lanekeep::test
