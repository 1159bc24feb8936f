// Lock files, layers, and the archive that `lane vm copy-out` reads.
#include <fcntl.h>

#include "common/tar/writer.hpp"
#include "image/builder/digest.hpp"
#include "image/builder/layer.hpp"
#include "image/builder/package_lock.hpp"
#include "lane/machine/lima/copy.hpp"
#include "tests/support/workspace.hpp"

namespace lanekeep::test {
namespace {

using tar::Kind;

image::PackageLock sample_lock() {
  return {{"git", {"1:2.39.5-0+deb12u2", image::digest_of("a")}},
          {"g++", {"4:12.2~1", image::digest_of("b")}}};
}

TEST(Lock, ReadsTheSameHoweverItWasSaved) {
  EXPECT_EQ(must(image::parse_lock(format_lock(sample_lock()))), sample_lock());
  const auto saved =
      concat("\xEF\xBB\xBFLanekeep-Lock 1\r\n\r\n# why\r\n  GIT\t1:2.39.5-0+deb12u2  ",
             to_upper(image::digest_of("a")), " # note\r\ng++ 4:12.2~1 ", image::digest_of("b"));
  EXPECT_EQ(must(image::parse_lock(saved)), sample_lock());
}

TEST(Lock, RefusesWhatItCannotHoldABuildTo) {
  const auto digest = image::digest_of("a");
  const std::map<std::string, std::string> cases{{"", "no package"},
                                                 {"lanekeep-lock 2\n", "version 2"},
                                                 {"git 1\n", "NAME VERSION"},
                                                 {"git 1 sha256:abc\n", "NAME VERSION"},
                                                 {"git * " + digest, "NAME VERSION"},
                                                 {concat("git 1 ", digest, "\ngit 2 ", digest), "two ways"}};
  for (const auto& [text, cause] : cases) EXPECT_THAT(error_of(image::parse_lock(text)), HasSubstr(cause));
}

TEST(Lock, NamesEachKindOfDrift) {
  auto found = sample_lock();
  EXPECT_THAT(drift(sample_lock(), found), IsEmpty());
  found["git"].digest = image::digest_of("other");
  found["g++"].version = "5";
  found["jq"] = {};
  EXPECT_THAT(drift(sample_lock(), found),
              ElementsAre("g++ is 5, not 4:12.2~1", HasSubstr("has another digest"), "jq is not locked"));
  EXPECT_THAT(drift(sample_lock(), {}), Contains("git is locked but not installed"));
}

TEST(Layer, PutsEachAdditionWhereTheManualSays) {
  const Workspace space;
  space.ok("mkdir -p kit/bin; touch kit/bin/cc kit/bin/git real; ln -s real agent; mkfifo pipe");
  const auto paths = [&](const std::string& addition) {
    Strings found;
    for (const auto& entry : must(image::added_layer(concat(space.repo(), '/', addition))))
      found.push_back(entry.path);
    return join(found, " ");
  };
  EXPECT_EQ(paths("agent"), "/usr/local/bin/agent");
  EXPECT_EQ(paths("agent:/etc//x.conf"), "/etc/x.conf");
  EXPECT_EQ(paths("agent:/srv/"), "/srv/agent");
  EXPECT_EQ(paths("kit/"), "/opt/kit /opt/kit/bin /opt/kit/bin/cc /opt/kit/bin/git /usr/local/bin/cc");
  for (const auto* bad : {"missing", "pipe", "agent:/a/../b"}) {
    EXPECT_THAT(error_of(image::added_layer(concat(space.repo(), '/', bad))), StartsWith("cannot add"));
  }
}

TEST(Layer, TakesOnlyStaticToolsOfTheGuestsArchitecture) {
  const Workspace space;
  space.ok("mkdir bin; cp /bin/sh bin/lane-guard");
  const auto& other = image::kArchitectures[is_native(image::kArchitectures[0]) ? 1 : 0];
  EXPECT_THAT(error_of(image::tools_layer({space.repo()}, image::kHostArchitecture)),
              HasSubstr("not static"));
  EXPECT_THAT(error_of(image::tools_layer({space.repo()}, other)), HasSubstr("--tools"));
}

Result<vm::Copied> extract_entries(const Workspace& space, const std::vector<tar::Entry>& entries) {
  const auto archive = must(open_file(space.home() + "/a.tar", O_RDWR | O_CREAT | O_TRUNC));
  tar::Writer writer(archive.get());
  must(writer.add({.name = "./top/", .kind = Kind::kFolder}));
  for (const auto& entry : entries) must(writer.add(entry, entry.kind == Kind::kFile ? "12345" : ""));
  must(writer.finish());
  ::lseek(archive.get(), 0, SEEK_SET);
  must(remove_tree(space.repo() + "/top"));
  return vm::extract(archive.get(), "top", space.repo(), 10);
}

TEST(CopyOut, WritesOnlyPlainFilesBelowWhatWasAskedFor) {
  const Workspace space;
  EXPECT_EQ(must(extract_entries(space, {{"./top/a"}, {"./top/b"}})).bytes, 10U);
  EXPECT_EQ(space.read("top/b"), "12345");
  const tar::Entry link{.name = "top/link", .kind = Kind::kSymlink, .target = space.home()};
  const std::vector<std::vector<tar::Entry>> refused{
      {{space.home() + "/planted"}},
      {{"top/../../home/planted"}},
      {{"other"}},
      {link, {"top/link/planted"}},
      {{.name = "top/link", .kind = Kind::kSymlink, .target = space.home() + "/planted"}, {"top/link"}},
      {{.name = "top/hard", .kind = Kind::kHardLink, .target = "/etc/passwd"}},
      {{.name = "top/null", .kind = Kind::kDevice}},
      {{.name = "top/setuid", .mode = 04755}},
      {{.name = "top/.GIT", .kind = Kind::kFolder}},
      {{"top/a"}, {"top/b"}, {"top/c"}}};
  for (const auto& entries : refused) {
    EXPECT_FALSE(extract_entries(space, entries)) << entries.back().name;
    EXPECT_FALSE(space.exists(space.home() + "/planted"));
  }
}

}  // namespace
}  // namespace lanekeep::test
