// `lane image layer`, which needs no VM.
#include "tests/support/workspace.hpp"

namespace lanekeep::test {
namespace {

TEST(ImageLayer, UnpacksToWorkingToolsWithTheShimAsGit) {
  const Workspace space;
  space.init_repo();
  space.ok("lane image layer ~/layer.tar; mkdir ~/tree; tar -xf ~/layer.tar -C ~/tree");
  EXPECT_EQ(space.ok("cd ~/tree; find . ! -type d | LC_ALL=C sort | xargs"),
            "./usr/local/bin/git ./usr/local/bin/lane-envscrub ./usr/local/bin/lane-exec "
            "./usr/local/bin/lane-guard ./usr/local/libexec/lanekeep/git "
            "./usr/local/libexec/lanekeep/lane-guest\n");
  const std::string inside = "PATH=~/tree/usr/local/bin:/usr/bin:/bin; ";
  EXPECT_EQ(space.ok(inside + "git log --format=%s"), "first\n");
  EXPECT_THAT(space.sh(inside + "git commit --allow-empty -m x"), Exits(86));
  EXPECT_THAT(space.sh(inside + "lane-envscrub -- lane-guard -- touch .git/x"), Exits(1));
  EXPECT_THAT(space.sh(inside + "lane-envscrub -- lane-guard -- touch x"), Exits(0));
}

TEST(ImageLayer, IsTheSameEveryTimeAndHoweverItIsWritten) {
  const Workspace space;
  space.ok("lane image layer a.tar; lane image layer >b.tar; lane image layer --output c.tar.gz");
  EXPECT_THAT(space.sh("cmp a.tar b.tar && gzip -dc c.tar.gz | cmp - a.tar"), Exits(0));
  EXPECT_EQ(space.ok("tar -tvf a.tar --numeric-owner | awk '{print $2}' | sort -u"), "0/0\n");
  EXPECT_EQ(space.ok("ls -A | xargs"), "a.tar b.tar c.tar.gz\n");
}

}  // namespace
}  // namespace lanekeep::test
