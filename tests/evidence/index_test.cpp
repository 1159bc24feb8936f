#include "evidence/git/index.hpp"

#include "common/sys/quote.hpp"
#include "evidence/git/trees.hpp"
#include "tests/evidence/checked.hpp"

namespace lanekeep::test {
namespace {

using evidence::HashKind;
using evidence::Index;

constexpr std::array kIndexForms{"--index-version 2", "--index-version 4", "--split-index"};

using IndexReading = ForEachGit;
FOR_EACH_GIT(IndexReading);

TEST_P(IndexReading, GivesTheEntriesThatGitLists) {
  const Checked space(GetParam());
  space.init_repo();
  space.ok(
      "git config splitIndex.maxPercentChange 100; mkdir many; cd many; seq 400 | xargs touch; git add .");
  int round = 0;
  for (const auto* form : kIndexForms) {
    // Long runs and lone bits, in both of a split index's bitmaps.
    space.ok(concat("git update-index ", form, "; cd many; git rm -qf ", ++round, "??; touch new", round,
                    "; for f in ?? 7; do echo x >>$f; done; git add ."));
    const auto index = must(Index::read(space.repo() + "/.git", HashKind::kSha1));
    std::string listed;
    for (const auto& entry : index.entries) listed += concat(to_hex(entry.id()), ' ', entry.path, '\n');
    EXPECT_EQ(listed, space.ok("git ls-files --stage | awk '{ print $2, $4 }'")) << form;
    EXPECT_EQ(to_hex(root_tree_id(index, HashKind::kSha1)) + "\n", space.ok("git write-tree")) << form;
  }
}

TEST(DamagedIndex, IsRefusedOrStaysWithinItsFile) {
  const Checked space;
  space.init_repo();
  const auto path = space.repo() + "/.git/index";
  for (const auto* form : kIndexForms) {
    space.ok(concat("git update-index ", form));
    const auto whole = must(read_file(path));
    int refused = 0;
    for (std::size_t at = 0; at < 2 * whole.size(); ++at) {
      auto damaged = whole.substr(0, at);
      if (at >= whole.size()) damaged[at - whole.size()] ^= '\xFF';
      ::unlink(path.c_str());
      must(write_file(path, damaged));
      const auto index = Index::read(space.repo() + "/.git", HashKind::kSha1);
      refused += index ? 0 : 1;
      if (!index) continue;
      EXPECT_LE(index->entries.size(), 6);
      for (const auto& entry : index->entries) EXPECT_LT(entry.path.size(), whole.size());
      cached_trees_are_true(*index, HashKind::kSha1);
    }
    EXPECT_GT(refused, whole.size() * 9 / 10) << form;
    must(write_file(path, whole));
  }
}

}  // namespace
}  // namespace lanekeep::test
