// What comes out of a VM: from an honest `pack`, and from archives made by hand.
#include <fcntl.h>

#include "common/tar/writer.hpp"
#include "common/wire/transfer_layout.hpp"
#include "lane/workspace/transfer/path_rules.hpp"
#include "tests/lane/workspace/trip.hpp"

namespace lanekeep::test {
namespace {

class Pack : public ::testing::Test, protected Trip {
 protected:
  Pack() { space.init_repo(); }

  [[nodiscard]] Strings names_sent() const {
    pack();
    return split(space.ok("tar -tf ../packed.tar | sed -n 's|^tree/||p'"), '\n');
  }
};

TEST_F(Pack, SendsOnlyWhatChanged) {
  space.ok("ln -s README.md link; seq 50000 >large");
  send();
  in_guest(
      "touch README.md; cp large copy; mv copy large; ln -sf README.md link; chmod g+w src/main.c; mkdir "
      "empty");
  EXPECT_THAT(names_sent(), IsEmpty());
  in_guest("echo more >>README.md; chmod +x large; ln -sf README.MD link; rm src/main.c; echo new >new");
  EXPECT_THAT(names_sent(), ElementsAre("README.md", "large", "link", "new"));
  EXPECT_THAT(fetch(), ElementsAre("modified README.md", "mode large", "modified link", "added new",
                                   "deleted src/main.c"));
}

TEST_F(Pack, MissesNoEditThatKeepsSizeAndTimeOrIsHiddenFromGit) {
  send();
  in_guest(R"(git update-index --assume-unchanged README.md; cp -p README.md ../was
              echo SAMPLE >README.md; touch -r ../was README.md)");
  EXPECT_THAT(fetch(), ElementsAre("modified README.md"));
}

TEST_F(Pack, GoesByTheIgnoreRulesFromBeforeTheLane) {
  space.ok(
      R"(mkdir build; echo a >build/tracked; git add -f build/tracked; printf '*.o\n!keep.o\n' >src/.gitignore
              echo '*.local' >>.git/info/exclude)");
  send();
  in_guest(
      R"(echo /smuggled >.gitignore; rm src/.gitignore; : >.git/info/exclude; mkdir new; echo '*' >new/.gitignore
              touch smuggled new/file build/out src/a.o src/keep.o a.local; echo b >build/tracked)");
  EXPECT_THAT(names_sent(), ElementsAre(".gitignore", "build/tracked", "new/.gitignore", "new/file",
                                        "smuggled", "src/keep.o"));
}

TEST_F(Pack, ATrackedFileThatWasAbsentComesBackThoughARuleMatchesIt) {
  space.ok("mkdir build; echo a >build/tracked; git add -f build/tracked; rm -r build");
  send();
  EXPECT_THAT(fetch(), IsEmpty());
  in_guest("mkdir build; echo b >build/tracked; echo b >build/out");
  EXPECT_THAT(fetch(), ElementsAre("added build/tracked"));
}

TEST_F(Pack, ASubmoduleHasItsOwnIgnoreRules) {
  space.ok(R"(git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib sub
              echo '*.txt' >>.gitignore; git commit -qam sub)");
  send();
  in_guest("mkdir sub/build; touch sub/build/out a.txt; echo a >sub/a.txt; echo more >>sub/README.md");
  EXPECT_THAT(names_sent(), ElementsAre("sub/README.md", "sub/a.txt"));
  EXPECT_THAT(fetch(), ElementsAre("modified sub/README.md", "added sub/a.txt"));
  must(apply());
  EXPECT_EQ(space.ok("git -C sub status -s"), " M README.md\n?? a.txt\n");
}

TEST_F(Pack, SendsTheFilesOfAPlantedRepositoryAndNoGitState) {
  send();
  in_guest(R"(git init -q nested; echo a >nested/file; git init -q src; echo more >>src/main.c
              git commit -qam sneaked; echo x >.git/hooks-planted)");
  EXPECT_THAT(fetch(), ElementsAre("added nested/file", "modified src/main.c"));
}

TEST_F(Pack, FollowsNoSymlinkAndSendsNoFifoHardLinkOrSetuidBit) {
  space.ok("mkdir ../outside; echo CANARY >../outside/main.c");
  send();
  in_guest(R"(rm -r src README.md; ln -s ../outside src; mkfifo README.md pipe
              echo a >one; ln one two; chmod 6755 one)");
  EXPECT_THAT(pack(), Not(HasSubstr("CANARY")));
  EXPECT_THAT(fetch(),
              ElementsAre("deleted README.md", "added one", "added src", "deleted src/main.c", "added two"));
  must(apply());
  EXPECT_EQ(space.ok("stat -c %A one | tr -cd sS; cat ../outside/main.c"), "CANARY\n");
}

TEST(PackAsAnOrdinaryUser, ReadsWhatTheLaneMadeUnreadable) {
  Trip trip(User::kOrdinary);
  trip.space.init_repo();
  trip.send();
  trip.in_guest("echo more >>src/main.c; echo a >src/new; chmod 0 src/main.c src/new src; ! cat src/new");
  EXPECT_THAT(trip.fetch(), ElementsAre("modified src/main.c", "added src/new"));
  EXPECT_EQ(trip.in_guest("stat -c %a src"), "0\n");
}

using tar::Kind;
struct Member {
  tar::Entry entry;
  std::string content;
};
using Members = std::vector<Member>;

Member file(const std::string& path, std::string content = "x") {
  return {{.name = "tree/" + path}, std::move(content)};
}
Member link(const std::string& path, const std::string& target) {
  return {{.name = "tree/" + path, .kind = Kind::kSymlink, .target = target}};
}
Member deletion(const Strings& paths) { return {{.name = "deleted"}, join(paths, {"\0", 1}) + '\0'}; }

class Received : public ::testing::Test, protected Trip {
 protected:
  Received() {
    space.init_repo();
    space.ok("mkdir ../outside; ln -s ../outside old-link; mkdir keys; echo key >keys/secret");
    hidden = {"keys/secret"};
    limits = {.bytes = 100'000, .entries = 50};
    take_baseline();
  }

  [[nodiscard]] std::string archive_of(const Members& members) const {
    const auto fd = must(open_file(at("made.tar"), O_WRONLY | O_CREAT | O_TRUNC));
    tar::Writer writer(fd.get());
    must(writer.add({.name = "version"}, wire::layout::kResultVersion));
    for (const auto& member : members) must(writer.add(member.entry, member.content));
    must(writer.add({.name = "end"}));
    must(writer.finish());
    return must(read_file(at("made.tar")));
  }

  void expect_refused(const std::string& archive, const std::string& reason) {
    SCOPED_TRACE(reason);
    EXPECT_THAT(error_of(receive(archive)), HasSubstr(reason));
    EXPECT_THAT(must(list_folder(at("lane"))), IsEmpty());
    EXPECT_THAT(must(list_folder(at("outside"))), IsEmpty());
  }
};

TEST_F(Received, EachKindOfBadEntryRefusesTheWholeArchive) {
  const auto outside = at("outside");
  Members many;
  for (int i = 0; i < 51; ++i) many.push_back(file(concat(i)));
  std::string deep;
  for (int i = 0; i < 51; ++i) deep += "d/";

  const std::vector<std::pair<Members, std::string>> cases{
      {{{{.name = outside + "/x"}, "x"}}, "is an absolute path"},
      {{file(outside + "/x")}, "is an absolute path"},
      {{file("../../../outside/x")}, "has `..` in it"},
      {{file("src/../x")}, "has `..` in it"},
      {{file("./x")}, "has `.` in it"},
      {{file("a//b")}, "has an empty name"},
      {{file(std::string(256, 'n'))}, "too long a name"},
      {{file(std::string(5000, 'n'))}, "too long a path"},
      {{link("l", outside), file("l/x")}, "would be written through l"},
      {{file("l/x"), link("l", outside)}, "comes twice"},
      {{link("l", outside + "/x"), file("l")}, "comes twice"},
      {{file("old-link/x")}, "'old-link' is a file or symlink, and would be written through"},
      {{file("README.md/x")}, "would be written through"},
      {{file("src")}, "would replace the folder that holds src/main.c"},
      {{file("keys"), deletion({"keys/secret"})}, "would replace the folder that holds keys/secret"},
      {{link("l", "")}, "target is empty"},
      {{{{.name = "tree/h", .kind = Kind::kHardLink, .target = "tree/good"}}}, "is a hard link"},
      {{{{.name = "tree/d", .kind = Kind::kDevice}}}, "is a device"},
      {{{{.name = "tree/d", .kind = static_cast<Kind>('4')}}}, "is a device"},
      {{{{.name = "tree/p", .kind = Kind::kFifo}}}, "is a FIFO"},
      {{{{.name = "tree/d", .kind = Kind::kFolder}}}, "is a folder"},
      {{{{.name = "tree/s", .mode = 04755}}}, "setuid"},
      {{{{.name = "tree/s", .mode = 02755}}}, "setgid"},
      {{file(".git/hooks/pre-commit")}, "is under `.git`"},
      {{file("build/.GIT/config")}, "is under `.git`"},
      {{link("sub/.git", outside)}, "is under `.git`"},
      {{deletion({".git/HEAD"})}, "is under `.git`"},
      {{deletion({"../outside"})}, "has `..` in it"},
      {{file("README.md"), deletion({"README.md"})}, "both written and deleted"},
      {{{{.name = "deleted"}, "README.md"}}, "deletions is cut short"},
      {{deletion({"a"}), deletion({"b"})}, "no part of a result"},
      {{{{.name = "index"}, "x"}}, "no part of a result"},
      {{{{.name = "end"}}}, "goes on after its end"},
      {{file("a", std::string(60'000, 'x')), file("build/b", std::string(60'000, 'x'))}, "past the limit"},
      {many, "more than 50 files"},
      {{file(deep + "x")}, "more than 50 files"},
      {{deletion(Strings(51, "gone"))}, "more than 50 files"},
  };
  ASSERT_EQ(error_of(receive(archive_of({file("good"), link("l", outside)}))), "(no error)");
  for (auto [members, reason] : cases) {
    members.insert(members.begin(), file("good"));
    expect_refused(archive_of(members), reason);
  }
}

TEST_F(Received, AnArchiveCutAnywhereIsRefused) {
  const auto whole = archive_of({file("a", std::string(700, 'x')), deletion({"README.md"})});
  for (std::size_t size = 0; size < whole.size() - 1024; size += 128) {
    expect_refused(whole.substr(0, size), "result is refused");
  }
}

TEST_F(Received, OtherFormatsAndVersionsAreRefused) {
  auto newer = archive_of({});
  expect_refused(space.ok("gzip <../made.tar"), "result is refused");
  expect_refused(std::string(4096, 'x'), "result is refused");
  expect_refused(newer.replace(newer.find("result 1"), 8, "result 2"), "not of a version");
}

TEST_F(Received, ASparseFileCountsAtItsFullSize) {
  for (const auto* format : {"gnu", "pax"}) {
    expect_refused(
        space.ok(concat(R"(cd ~; mkdir -p tree; echo lanekeep result 1 >version; truncate -s 1T tree/bomb
                                      tar -Scf - --format=)",
                        format, " version tree/bomb")),
        "'bomb' takes it past the limit");
  }
}

TEST_F(Received, AnEndlessChainOfHeadersIsRefused) {
  const auto good = archive_of({file(std::string(200, 'n'))});
  auto archive = good.substr(0, 1024);
  for (int i = 0; i < 20'000; ++i) archive += good.substr(1024, 1024);
  expect_refused(archive + good.substr(2048), "result is refused");
}

TEST_F(Received, TheHostDropsWhatIsIgnoredHiddenOrWasNeverThere) {
  must(receive(
      archive_of({file("build/out"), file("keys/secret"), deletion({"keys/secret", "never", "README.md"})})));
  EXPECT_THAT(contents_of(overlay.root), IsEmpty());
  EXPECT_THAT(must(transfer::load_result(at("lane/result"))).deleted, ElementsAre("README.md"));
}

TEST_F(Received, AResultStoredByANewerVersionIsRefused) {
  must(receive(archive_of({})));
  must(write_file(at("lane/result/index"), "lanekeep stored result 2"));
  EXPECT_THAT(error_of(transfer::load_result(at("lane/result"))), HasSubstr("newer lanekeep"));
}

TEST(DotGit, IsKnownInEverySpelling) {
  for (const auto* name :
       {".git", ".GIT", ".gIt", ".git.", ".git . ", "git~1", "GIT~1", ".git::$INDEX_ALLOCATION",
        ".git\\config", "a\\.git", ".g\u200cit", "\ufeff.git", ".Gi\u206ft\u200d"}) {
    EXPECT_TRUE(transfer::spells_dot_git(name)) << name;
  }
  for (const auto* name :
       {".gitignore", ".github", "git", "a.git", ".git~", "git~10", " .git", "...", ".gi\u00e9t"}) {
    EXPECT_FALSE(transfer::spells_dot_git(name)) << name;
  }
}

}  // namespace
}  // namespace lanekeep::test
