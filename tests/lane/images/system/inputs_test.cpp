// What a build is given of the host's files, and what is refused before any VM starts.
#include "lane/images/context.hpp"
#include "tests/support/workspace.hpp"

namespace lanekeep::test {
namespace {

class Inputs : public ::testing::Test {
 protected:
  Inputs() {
    space.init_repo();
    space.environment["LANEKEEP_CACHE"] = space.home() + "/cache";
    space.environment["LANEKEEP_VM_FOLDER"] = space.root() + "/vms";
    space.ok("mkdir ../vms .devcontainer; echo 'FROM scratch' | tee ../Dockerfile >Dockerfile");
  }

  void expect_refused(const std::string& flags, const std::string& cause) const {
    const auto built = space.sh("lane image build " + flags);
    EXPECT_THAT(built, Exits(125)) << flags;
    EXPECT_THAT(built.err, HasSubstr(cause)) << flags;
    EXPECT_EQ(space.ok("ls ../vms; ls -d ~/cache 2>/dev/null || true"), "") << flags;
  }

  Workspace space;
};

TEST_F(Inputs, AContextHasNoGitFolderIgnoredFileOrUntrackedSecret) {
  space.ok(
      R"(mkdir build; echo x | tee build/out .env .npmrc new.c >../outside; git add .npmrc; ln -s ../outside link
              mkfifo pipe; git init -q inner; echo '*.o' >inner/.gitignore; touch inner/a.o inner/a.c)");
  const auto context = must(images::archive_context(space.repo(), space.home() + "/one.tar"));
  EXPECT_EQ(
      space.ok("tar -tf ~/one.tar | sed 's|/$||' | xargs"),
      ".devcontainer .gitignore .npmrc Dockerfile README.md inner inner/.gitignore inner/a.c link new.c src "
      "src/main.c\n");
  EXPECT_THAT(context.withheld, ElementsAre(".env"));
  EXPECT_THAT(space.ok("tar -tvf ~/one.tar link"), HasSubstr("link -> ../outside"));

  space.ok("touch -d yesterday new.c; echo more >>build/out");
  must(images::archive_context(space.repo(), space.home() + "/two.tar"));
  EXPECT_THAT(space.sh("cmp ~/one.tar ~/two.tar"), Exits(0)) << "a build is cached by these bytes";
}

TEST_F(Inputs, ADevContainerCannotNameFilesOutsideTheRepository) {
  space.ok("ln -s ../Dockerfile linked; ln -s .. up; mkdir build; mkfifo pipe");
  const std::map<std::string, std::string> cases{
      {R"("dockerfile": "../../Dockerfile")", "leads outside the repository"},
      {R"("dockerfile": "../linked")", "leads outside the repository"},
      {R"("dockerfile": "../.git/config")", "leads outside the repository"},
      {R"("dockerfile": "../Dockerfile", "context": "../..")", "leads outside the repository"},
      {R"("dockerfile": "../Dockerfile", "context": "../up")", "leads outside the repository"},
      {R"("dockerfile": "../Dockerfile", "context": "/")", "leads outside the repository"},
      {R"("dockerfile": "../Dockerfile", "context": "../.git")", "leads outside the repository"},
      {R"("dockerfile": "../Dockerfile", "context": "../build")", "no part of the repository"},
      {R"("dockerfile": "../pipe")", "is not a file"},
      {R"("dockerfile": "missing")", "is not there"}};
  space.ok("touch build/out");
  for (const auto& [members, cause] : cases) {
    space.write(".devcontainer/devcontainer.json", concat(R"({"build": {)", members, "}}"));
    expect_refused("--devcontainer", cause);
  }
  space.ok("ln -sf ../../Dockerfile .devcontainer/devcontainer.json");
  expect_refused("--devcontainer", "leads outside the repository");
  expect_refused("--dockerfile linked", "leads outside the repository");
}

TEST_F(Inputs, EachMistakeIsNamedWithItsFix) {
  const std::map<std::string, std::string> cases{
      {"--from a --devcontainer", "drop --from or --devcontainer"},
      {"--from ''", "--from is empty"},
      {"--from 'a b'", "not the name of an image"},
      {"--from oci:missing", "cannot pull oci:missing"},
      {"--from a --pull b", "--pull is for a build with --dockerfile or --devcontainer"},
      {"--target a", "--target is for a build with"},
      {"--devcontainer", "there is no .devcontainer/devcontainer.json"},
      {"--dockerfile missing", "is not there"},
      {"--dockerfile Dockerfile --context README.md", "is not a folder"},
      {"--dockerfile Dockerfile --build-arg TOKEN", "give NAME=VALUE"},
      {"--dockerfile Dockerfile --allow-net example.com", "needs a --purpose"},
      {"--dockerfile Dockerfile --pull oci:here", "give NAME=REFERENCE"},
      {"--dockerfile Dockerfile --package g++", "install it in a Dockerfile"},
      {"--dockerfile Dockerfile --containers", "leave out --containers"},
      {"--dockerfile Dockerfile --add README.md:/bin/x", "place it under /usr or /opt"},
      {"--dockerfile Dockerfile --name lanekeep-builder", "choose another --name"}};
  for (const auto& [flags, cause] : cases) expect_refused(flags, cause);
  space.write(".devcontainer.json", R"({"image": "example.com/dev:1"})");
  expect_refused("--devcontainer", "add --pull example.com/dev:1");
  space.ok(
      "rm .devcontainer.json; cd .devcontainer; mkdir a b; touch a/devcontainer.json b/devcontainer.json");
  expect_refused("--devcontainer",
                 "choose with --config: .devcontainer/a/devcontainer.json, .devcontainer/b/");
}

}  // namespace
}  // namespace lanekeep::test
