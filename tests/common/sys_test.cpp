#include <fcntl.h>
#include <sys/stat.h>

#include "common/git/repository.hpp"
#include "common/sys/base64.hpp"
#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "common/sys/units.hpp"
#include "common/wire/json.hpp"
#include "tests/support/workspace.hpp"

namespace lanekeep::test {
namespace {

using namespace std::chrono_literals;

TEST(WholeCharacters, LeaveOutOneThatHasOnlyBegun) {
  const std::string text = "a\xC3\xA9\xE2\x82\xAC\xF0\x9F\x99\x82";
  const std::vector<std::size_t> whole{0, 1, 1, 3, 3, 3, 6, 6, 6, 6, 10};
  for (std::size_t length = 0; length <= text.size(); ++length) {
    EXPECT_EQ(whole_characters(text.substr(0, length)), whole[length]);
  }
  EXPECT_EQ(whole_characters("\xFF"), 1U);
}

TEST(Base64, ReadsWithOrWithoutPaddingAndNothingElse) {
  for (const std::string bytes : {"", "u", "us", "use", "user:\xFF\xFE"}) {
    const auto text = to_base64(bytes);
    EXPECT_EQ(from_base64(text), bytes);
    EXPECT_EQ(from_base64(text.substr(0, text.find('='))), bytes);
  }
  EXPECT_EQ(from_base64("dXNlcjpwYXNz"), "user:pass");
  for (const auto* other : {"dXNlc", "dXN lcjo", "dX=lcjpw", "user:pas", "===="})
    EXPECT_EQ(from_base64(other), "");
}

TEST(Quote, PrintableLeavesNothingForATerminalToObey) {
  EXPECT_EQ(printable("a\x1b[2J\n\xff\xc2\x9b\xe2\x80\xae caf\xc3\xa9"),
            "a\\x1b[2J\\n\\xff\\xc2\\x9b\\xe2\\x80\\xae caf\xc3\xa9");
}

TEST(Quote, JsonIsValidForEveryPairOfBytes) {
  for (int pair = 0; pair < 65536; pair += 7) {
    const std::string bytes{static_cast<char>(pair >> 8), static_cast<char>(pair), '\x80'};
    ASSERT_TRUE(parse_json(json_quote(bytes))) << pair;
  }
}

TEST(Quote, AShellReadsBackTheSameWords) {
  const auto words = shell_join({"it's", "$HOME `x`", "", "a\nb"});
  EXPECT_EQ(must(output_of({.argv = {"sh", "-c", "printf '<%s>' " + words}})), "<it's><$HOME `x`><><a\nb>");
}

TEST(Units, AreReadAsPeopleWriteThem) {
  EXPECT_EQ(must(parse_duration("1h 30m")), 90min);
  EXPECT_EQ(must(parse_duration(" 1.5 Hours")), 90min);
  EXPECT_EQ(must(parse_duration("45")), 45s);
  EXPECT_EQ(must(parse_size("8GiB")), 8ULL << 30);
  EXPECT_EQ(must(parse_size("1.5 mb")), 3U << 19);
  EXPECT_EQ(format_size(3U << 19), "1.5 MiB");
  for (const auto* bad : {"", "m", "-1s", "5 5", "1h30", "1x", "99999999999999d"}) {
    EXPECT_THAT(error_of(parse_duration(bad)), HasSubstr("is not a length of time")) << bad;
  }
}

TEST(Units, TimestampIsIso8601) {
  EXPECT_EQ(timestamp(std::chrono::system_clock::time_point(1700000000042ms)), "2023-11-14T22:13:20.042Z");
}

TEST(Path, WithinRespectsWholeNames) {
  EXPECT_TRUE(is_within("/a/b", "/a/"));
  EXPECT_TRUE(is_within("/a", "/"));
  EXPECT_FALSE(is_within("/ab", "/a"));
  EXPECT_FALSE(is_within("/a", ""));
}

TEST(Folder, RemovalFollowsNoLinkAndFearsNoDepthOrMode) {
  const Workspace space;
  space.ok("mkdir -p kept doomed/locked; touch kept/file doomed/locked/file; ln -s ../kept doomed/link");
  UniqueFd here = must(open_file(space.repo() + "/doomed", O_RDONLY));
  for (int depth = 0; depth < 3000; ++depth) {
    ASSERT_EQ(::mkdirat(here.get(), "deeper", 0700), 0);
    here.reset(::openat(here.get(), "deeper", O_RDONLY));
  }
  space.ok("chmod 0 doomed/locked");
  must(remove_tree(space.repo() + "/doomed"));
  EXPECT_FALSE(space.exists("doomed"));
  EXPECT_TRUE(space.exists("kept/file"));
}

TEST(Spawn, CaptureFeedsInputAndKeepsItsLimits) {
  const std::string input(1 << 20, 'x');
  EXPECT_EQ(must(output_of({.argv = {"cat"}}, {.input = input})), input);
  EXPECT_EQ(must(capture({.argv = {"sh", "-c", "kill -TERM $$"}})).status, 143);
  EXPECT_EQ(capture({.argv = {"sleep", "9"}}, {.timeout = 20ms}).error().code, ETIMEDOUT);
  EXPECT_EQ(capture({.argv = {"yes"}}, {.limit = 1000}).error().code, EFBIG);
  EXPECT_THAT(error_of(spawn({.argv = {"/dev/null"}})), HasSubstr("Permission denied"));
}

TEST(Json, DeepNestingIsRefused) {
  EXPECT_THAT(error_of(parse_json(std::string(100000, '['))), HasSubstr("nested deeper"));
}

TEST(Repository, ALinkedWorkTreeSharesTheCommonFolder) {
  const Workspace space;
  EXPECT_THAT(error_of(git::find_repository(space.repo())), HasSubstr("not in a git repository"));
  space.init_repo();
  space.ok("git worktree add -q ../linked");
  const auto linked = must(git::find_repository(space.root() + "/linked/src"));
  EXPECT_EQ(linked.worktree, space.root() + "/linked");
  EXPECT_EQ(linked.git_folder, space.repo() + "/.git/worktrees/linked");
  EXPECT_EQ(linked.common_folder, space.repo() + "/.git");
}

}  // namespace
}  // namespace lanekeep::test
