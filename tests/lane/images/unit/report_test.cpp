// What is believed of a build's VM, and how an image is named to skopeo.
#include "lane/images/report.hpp"

#include "common/wire/json.hpp"
#include "image/builder/store.hpp"
#include "lane/images/pull.hpp"
#include "lane/machine/lima/guest_plan.hpp"
#include "tests/support/workspace.hpp"

namespace lanekeep::test {
namespace {

using ::testing::Pair;

const std::string kDigest = "sha256:" + std::string(64, 'a');

TEST(Reference, IsPinnedToItsDigest) {
  const std::map<std::string, std::string> cases{{"debian", "docker://debian"},
                                                 {"docker://debian:12", "docker://debian"},
                                                 {"localhost:5000/a/b:1", "docker://localhost:5000/a/b"},
                                                 {"localhost:5000/a", "docker://localhost:5000/a"}};
  for (const auto& [given, name] : cases)
    EXPECT_EQ(images::pinned(must(images::location_of(given)), kDigest), concat(name, '@', kDigest));
  EXPECT_EQ(must(images::location_of("debian:12@" + kDigest)), "docker://debian@" + kDigest);
  EXPECT_EQ(images::pinned(must(images::location_of("oci:/a:b")), kDigest), "oci:/a:b");
  for (const auto* given : {"", "-x", "a b", "docker://"})
    EXPECT_THAT(error_of(images::location_of(given)), HasSubstr("not the name of an image")) << given;
}

TEST(Description, GivesTheVariablesTheUserAndTheLabel) {
  const auto read = must(images::read_description(concat(R"({"Id": ")", kDigest, R"(", "Os": "linux",
      "Architecture": "arm64", "Config": {"User": "dev", "Env": ["A=b=c", "odd", "=x", "N=\u0000"],
      "Labels": {"devcontainer.metadata": "[]"}}})")));
  EXPECT_THAT((Strings{read.platform, read.user, read.built.metadata}),
              ElementsAre("linux/arm64", "dev", "[]"));
  EXPECT_THAT(read.built.environment, ElementsAre(Pair("A", "b=c"), Pair("PATH", HasSubstr("/usr/bin"))));
  EXPECT_TRUE(images::read_description(concat(R"({"Id": ")", kDigest, R"(", "Config": {"Labels": null}})")));
  for (const auto* text : {"", "[]", R"({"Id": "x"})", R"({"Id": 1})"})
    EXPECT_FALSE(images::read_description(text)) << text;
  EXPECT_THAT(images::read_bases(concat("a/b:1@", kDigest, "\nc@sha256:short\n\x1b[2J@", kDigest)),
              ElementsAre(Pair("a/b:1", kDigest)));
}

TEST(Interior, HasTheImagesVariablesAndFoldersButNoneOfLanekeeps) {
  const auto interior = images::interior_of(
      {{"PATH", "/go/bin"}, {"LANEKEEP_REAL_GIT", "/x"}, {"LANE_BRIEF", "/x"}, {"USER", "root"}},
      "home /home/dev\nprograms /home/dev/.local/bin\npython /home/dev/.local\nfolder /go\nfolder /home\n"
      "folder /var\nfolder /work\nfolder /var/lib/lanekeep\nfolder /\nfolder /..\nfolder go\nodd\n",
      "/app");
  EXPECT_THAT(interior.folders, ElementsAre("/go", "/home", "/home/dev"));
  EXPECT_THAT(
      interior.environment,
      ElementsAre(Pair("HOME", "/home/dev"), Pair("PATH", "/go/bin:/usr/local/bin:/home/dev/.local/bin"),
                  Pair("PWD", "/app"), Pair("PYTHONUSERBASE", "/home/dev/.local"), Pair("SHELL", "/bin/sh")));
  EXPECT_THAT(images::interior_of({}, "home /var/lib/lanekeep/transfer\n", "").folders, IsEmpty());
}

TEST(Interior, ReplacesTheGuestsUsualVariablesButNotThoseThatAreKept) {
  auto plan = vm::plan_for_guest({.environment = {{"KEPT", "host"}}, .environment_rules = {.keep = {"KEPT"}}},
                                 "/w", {});
  vm::fit_to_image(plan,
                   {.interior = {{{{"PATH", "/image"}, {"KEPT", "image"}, {"NEW", "image"}}, {"/go"}}}});
  EXPECT_THAT(plan.environment,
              ::testing::IsSupersetOf({Pair("PATH", "/image"), Pair("KEPT", "host"), Pair("NEW", "image")}));
  EXPECT_THAT(plan.boundary.read, ElementsAre("/go"));
}

TEST(Provenance, HasTheDigestsAndNoVariableOrBuildArgument) {
  const Workspace space;
  const image::Image image{
      .name = "app",
      .oci = image::Oci{
          {"dockerfile", "/r/Dockerfile", {"--dockerfile", "/r/Dockerfile", "--build-arg", "A=b canary"}},
          {.digest = kDigest, .bases = {{"debian:12", kDigest}}, .interior = {{{"B", "canary"}}}}}};
  const auto shown = image::provenance(image);
  EXPECT_EQ(shown.at("oci").at("digest"), kDigest);
  EXPECT_EQ(shown.at("oci").at("bases").at("debian:12"), kDigest);
  EXPECT_THAT(to_json_text(shown), Not(HasSubstr("canary")));

  must(image::store_image(image, space.repo()));
  const auto again = must(image::load_image(space.repo()));
  EXPECT_EQ(again.oci, image.oci);
  EXPECT_EQ(image::build_command(again),
            "lane image build --name app --dockerfile /r/Dockerfile --build-arg 'A=b canary'");
}

}  // namespace
}  // namespace lanekeep::test
