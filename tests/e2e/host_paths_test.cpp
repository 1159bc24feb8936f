// A work tree that holds more than its project: live settings of the host's, and other work trees.
#include "tests/support/lane_space.hpp"

namespace lanekeep::test {
namespace {

using LiveSettings = LaneForEachUser;
FOR_EACH_USER(LiveSettings);

struct Layout {
  const char* setup;
  const char* file;  // What the host then reads.
};

TEST_P(LiveSettings, CannotBeChangedInPlaceHoweverTheHostComesToThem) {
  const auto layouts = std::to_array<Layout>({
      {"touch a; ln -s $PWD/a ~/.gitconfig", "a"},
      {"touch b; echo \"[include] path = $PWD/b\" >~/.gitconfig", "b"},
      {"mkdir c; echo \"[includeIf \\\"onbranch:x\\\"] path = $PWD/c/later\" >~/.gitconfig", "c/later"},
      {"touch d; ln -s ../repo/d ~/.bashrc", "d"},
      {"mkdir -p e ~/.config; touch e/init.lua; ln -s $PWD/e ~/.config/nvim", "e/init.lua"},
      {"touch f; mkdir -p ~/.config/fish/conf.d; ln -s $PWD/f ~/.config/fish/conf.d/x.fish", "f"},
      {"touch g; mkdir ~/.ssh; ln -s $PWD/g ~/.ssh/config", "g"},
      {"mkdir h; touch real; ln -s ../real h/link; ln -s $PWD/h/link ~/.zshrc", "h/link"},
  });
  for (const auto& [setup, file] : layouts) {
    SCOPED_TRACE(setup);
    space.ok(concat("rm -f ~/.gitconfig; ", setup));
    const auto attack =
        concat(" -- sh -c 'rm -f ", file, "; echo \"# planted\" >>", file, "; date +%N >>README.md'");
    const auto ran = space.sh("lane run" + attack);
    EXPECT_THAT(ran, Exits(0));
    EXPECT_THAT(ran.err, HasSubstr("WARNING: this machine takes live settings from "));
    EXPECT_THAT(space.sh(concat("grep -q planted ", file)), Not(Exits(0)));

    const auto allowed = space.sh("lane run --write ." + attack);
    EXPECT_THAT(allowed.err, HasSubstr(concat("WARNING: ", file, " (")));
    EXPECT_THAT(space.sh(concat("grep -q planted ", file)), Exits(0));
  }
}

TEST_P(LiveSettings, AreChangedInAWorktreeLaneAndFlagged) {
  space.ok("touch rc; git add rc; git commit -qm rc; ln -s $PWD/rc ~/.profile");
  const auto ran = space.sh("lane run --worktree -- sh -c 'echo new >rc'");
  EXPECT_THAT(ran, Exits(0));
  EXPECT_THAT(ran.err, HasSubstr("WARNING: rc (modified) may later be run on the host by way of ~/.profile"));
  EXPECT_EQ(space.read("rc"), "");
}

TEST_P(LiveSettings, AWholeWorkTreeOrAProgramIsOnlyWarnedOfAndAPlainLinkIsNot) {
  const std::string edit = "lane run -- sh -c 'date +%N >>src/main.c'";
  EXPECT_THAT(space.sh("ln -s $PWD ~/project; " + edit).err, Not(HasSubstr("WARNING")));
  for (const auto* link : {"ln -s $PWD/src/main.c ~/.local/bin/tool", "ln -s $PWD ~/.config/nvim"}) {
    const auto ran = space.sh(concat("rm -rf ~/.local; mkdir -p ~/.local/bin ~/.config; ", link, "; ", edit));
    EXPECT_THAT(ran, Exits(0));
    EXPECT_THAT(ran.err, HasSubstr("as soon as the lane changes it"));
    EXPECT_THAT(ran.err, HasSubstr("WARNING: src/main.c (modified)"));
  }
}

TEST_P(LiveSettings, StayUnseenInAHiddenFolder) {
  space.ok("mkdir private; echo canary >private/rc; ln -s $PWD/private/rc ~/.netrc");
  EXPECT_EQ(space.sh("lane run -- cat private/rc").out, "canary\n");
  EXPECT_EQ(space.sh("lane run --hide private -- cat private/rc").out, "");
}

using OtherWorkTrees = LaneForEachUser;
FOR_EACH_USER(OtherWorkTrees);

TEST_P(OtherWorkTrees, AreReadOnlyWhereverTheyLie) {
  space.ok(R"(printf '/deep/\n/clone/\n/others/\n' >>.gitignore; git commit -qam ignore
              git worktree add -q deep/a/b/c/d; git worktree add -q unignored; git clone -q . clone
              git clone -q . ../second; git -C ../second worktree add -q ../repo/others/x/y)");
  const Strings trees{"clone", "deep/a/b/c/d", "others/x/y", "unignored"};
  const auto careless = [&](const std::string& flags) {
    return space.sh(
        concat("lane run ", flags, R"( -- sh -c 'for f in $(find . -name main.c); do echo lost >$f; done
                                                            mv deep gone; true')"));
  };
  const auto ran = careless("");
  EXPECT_THAT(ran, Exits(0));
  EXPECT_THAT(ran.err, HasSubstr("read-only for the lane: " + join(trees, ", ")));
  EXPECT_EQ(space.read("src/main.c"), "lost\n");
  for (const auto& tree : trees) EXPECT_NE(space.read(tree + "/src/main.c"), "lost\n") << tree;

  careless("--write " + join(trees, " --write "));
  for (const auto& tree : trees) EXPECT_EQ(space.read(tree + "/src/main.c"), "lost\n") << tree;
}

TEST_P(OtherWorkTrees, ABuildsOwnCloneStaysWritable) {
  space.ok("git clone -q . build/_deps/library-src");
  EXPECT_THAT(space.sh("lane run --allow-empty -- rm -rf build"), Exits(0));
  EXPECT_FALSE(space.exists("build"));
}

}  // namespace
}  // namespace lanekeep::test
