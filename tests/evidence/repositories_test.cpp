#include <fcntl.h>

#include "common/sys/path.hpp"
#include "evidence/baseline.hpp"
#include "tests/evidence/checked.hpp"

namespace lanekeep::test {
namespace {

using EveryRepository = ForEachShape;
FOR_EACH_SHAPE(EveryRepository, {Git::kSystem, Git::kNewest});
using EveryBaseline = ForEachShape;
FOR_EACH_SHAPE(EveryBaseline, {Git::kSystem});

TEST_P(EveryRepository, GetsAnExactVerdict) {
  const bool clean = shape().name != "Unborn" && shape().name != "IntentToAdd";
  if (clean) {
    EXPECT_THAT(space.check_without_snapshot().reasons, ElementsAre("write lane produced no changes"));
  }
  EXPECT_THAT(
      space.after("for f in README.md src/main.c; do cp $f copy; mv copy $f; done; git status").reasons,
      ElementsAre("write lane produced no changes"));

  space.lane("tr 1a-z 2A-Z <src/main.c >copy; mv copy src/main.c; echo >new; rm README.md");
  const auto edits = ElementsAre("deleted README.md", "added new", "modified src/main.c");
  const auto report = space.check();
  EXPECT_EQ(report.code, 0);
  EXPECT_THAT(report.changes, edits);
  if (clean) {
    EXPECT_THAT(space.check_without_snapshot().changes, edits);
  }

  space.lane("git add new");
  EXPECT_THAT(space.check().reasons, ElementsAre("index has staged entries"));
  EXPECT_THAT(space.check_without_snapshot().reasons, ElementsAre("index has staged entries"));
  space.lane("git commit -qm new");
  EXPECT_THAT(space.check().reasons, ElementsAre("HEAD changed", "index has staged entries"));
}

// Every way that a config can name a program leads to one that leaves a mark.
constexpr const char* kNamePrograms = R"(
  printf '#!/bin/sh\ntouch "%s/ran"\nexit 1\n' "$HOME" >~/mark; chmod +x ~/mark
  mkdir ~/hooks; for hook in post-index-change reference-transaction; do cp ~/mark ~/hooks/$hook; done
  info=$(git rev-parse --git-common-dir)/info; mkdir -p $info; echo '*.md filter=mark diff=mark' >$info/attributes
  git config core.hooksPath ~/hooks; git config log.showSignature true
  for key in filter.mark.clean filter.mark.smudge diff.mark.textconv diff.external core.pager gpg.program \
    core.sshCommand core.alternateRefsCommand remote.origin.uploadpack core.fsmonitor; do git config $key ~/mark; done)";

TEST_P(EveryBaseline, GivesItsContentBackWithoutRunningOrWritingAnything) {
  const auto worktree = must(real_path(path_join(space.repo(), space.tree)));
  const auto state = space.home() + "/state";
  const auto git_files = [&] {
    return space.ok("cd " + worktree + "; find $(git rev-parse --git-common-dir) -printf '%p %C@\\n'");
  };
  const std::map<std::string, std::string> originals{{"README.md", space.read(worktree + "/README.md")},
                                                     {"src/main.c", space.read(worktree + "/src/main.c")}};
  const auto listing_before = space.listing(worktree);
  space.lane(concat("cp $(git rev-parse --git-common-dir)/config ~/config\n", kNamePrograms));
  const auto untouched = git_files();

  const AsIn environment(space);
  const auto baseline = must(evidence::Baseline::take(must(git::repository_at(worktree)), state));
  space.lane("cp -p README.md ~/; cp -p src/main.c ~/; echo more >>README.md; printf 'a\\0b' >src/main.c");
  const auto listing_after = space.listing(worktree);
  const auto findings = must(baseline.compare());
  EXPECT_THAT(findings.git_reasons, IsEmpty());
  EXPECT_THAT(described(findings.changes), ElementsAre("modified README.md", "modified src/main.c"));
  for (const auto& [path, bytes] : originals) {
    must(baseline.write_content(path, must(open_file(state + "/out", O_WRONLY | O_CREAT | O_TRUNC)).get()));
    EXPECT_EQ(space.read(state + "/out"), bytes);
  }
  must(baseline.write_patch(findings.changes, worktree,
                            must(open_file(state + "/patch", O_WRONLY | O_CREAT)).get()));
  EXPECT_NE(space.check_without_snapshot().code, 4);
  EXPECT_EQ(git_files(), untouched);
  EXPECT_FALSE(space.exists(space.home() + "/ran"));
  space.lane("git status");
  EXPECT_TRUE(space.exists(space.home() + "/ran"));

  space.lane(
      "common=$(git rev-parse --git-common-dir); cp ~/config $common; rm $common/info/attributes;"
      "cp ~/README.md .; cp ~/main.c src");
  ASSERT_EQ(space.listing(worktree), listing_before);
  space.lane("git apply ~/state/patch");
  // There git converts the line ends of whatever it writes.
  if (shape().name != "AutoCrlf") {
    EXPECT_EQ(space.listing(worktree), listing_after);
  }
}

using PartialClone = ForEachGit;
FOR_EACH_GIT(PartialClone);

TEST_P(PartialClone, AMissingBlobIsNeverFetched) {
  Checked space(GetParam());
  space.init_repo();
  space.ok(
      R"(git config uploadpack.allowFilter true; git clone -q --filter=blob:none --no-checkout file://$PWD ../clone
              cd ../clone; git read-tree HEAD; git config remote.origin.uploadpack "touch $HOME/ran; false")");
  space.tree = "../clone";
  EXPECT_THAT(space.check_without_snapshot().reasons, ElementsAre(HasSubstr("is missing or damaged")));
  EXPECT_FALSE(space.exists("../home/ran"));
  space.lane("git cat-file blob :.gitignore || true");
  EXPECT_TRUE(space.exists("../home/ran"));
}

}  // namespace
}  // namespace lanekeep::test
