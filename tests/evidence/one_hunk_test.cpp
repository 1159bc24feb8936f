// The hunk that is written without libgit2, judged by `git apply`.
#include "evidence/patch/patch.hpp"
#include "tests/support/workspace.hpp"

namespace lanekeep::test {
namespace {

TEST(OneHunk, TurnsEachTextIntoEachOther) {
  const Strings texts{"",
                      "a",
                      "a\n",
                      "ba\n",
                      "\n\n",
                      "a\nb",
                      "a\nb\n",
                      "b\na\n",
                      "a\na\na\na\na\n",
                      "a\na\na\na\na\na\n",
                      "1\n2\n3\n4\nx\n5\n6\n7\n8",
                      "1\n2\n3\n4\nyx\n5\n6\n7\n8",
                      "1\n2\n3\n4\n5\n6\n7\n8"};
  const Workspace space;
  std::string patch;
  Strings expected;
  for (const auto& before : texts) {
    for (const auto& after : texts) {
      if (before == after) continue;
      const auto name = concat('f', expected.size());
      space.write(name, before);
      patch += concat("diff --git a/", name, " b/", name, "\n--- a/", name, "\n+++ b/", name, '\n');
      must(evidence::write_one_hunk(before, after, evidence::append_to(patch)));
      expected.push_back(after);
    }
  }
  ASSERT_THAT(space.sh("git apply", patch), Exits(0));
  for (std::size_t i = 0; i < expected.size(); ++i) EXPECT_EQ(space.read(concat('f', i)), expected[i]) << i;
}

}  // namespace
}  // namespace lanekeep::test
