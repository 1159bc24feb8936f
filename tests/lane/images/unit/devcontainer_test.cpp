// What is taken from a devcontainer.json, and what is named and left.
#include "lane/images/devcontainer.hpp"

#include "tests/support/workspace.hpp"

namespace lanekeep::test {
namespace {

using ::testing::Pair;

Result<images::DevContainer> parse(const std::string& text, const images::BuiltImage& built = {}) {
  return images::parse_devcontainer(text, "file", "my app", built);
}

Result<images::DevContainer> with_image(const std::string& members, const images::BuiltImage& built = {}) {
  return parse(R"({"image": "debian:12", )" + members + '}', built);
}

Strings commands_of(const images::DevContainer& read) {
  Strings lines;
  for (const auto& command : read.set_up)
    lines.push_back(concat(command.name, ": ", join(command.argv, "|")));
  return lines;
}

TEST(DevContainer, GivesItsBuildInEitherSpelling) {
  const auto read =
      must(parse("\xEF\xBB\xBF// A comment.\r\n"
                 R"({"image": "unused", "build": {
      "dockerfile": "Dockerfile", "context": "..", "target": "dev", "args": {"V": 3.10, "ON": true,},},})"));
  EXPECT_THAT((Strings{read.image, read.dockerfile, read.context, read.target}),
              ElementsAre("", "Dockerfile", "..", "dev"));
  EXPECT_THAT(read.arguments, ElementsAre(Pair("ON", "true"), Pair("V", "3.10")));
  EXPECT_THAT(read.ignored, IsEmpty());
  const auto old = must(parse(R"({"dockerFile": "D"})"));
  EXPECT_THAT((Strings{old.dockerfile, old.context}), ElementsAre("D", "."));
}

TEST(DevContainer, SetUpCommandsComeInTheSpecificationsOrderAfterTheImagesOwn) {
  const auto read = must(with_image(R"("postCreateCommand": {"a": ["x", "y z"], "b": "echo ${HOME}"},
      "updateContentCommand": "", "onCreateCommand": "cd ${containerWorkspaceFolder}")",
                                    {.metadata = R"([{"postCreateCommand": ["first"]}])"}));
  EXPECT_THAT(commands_of(read),
              ElementsAre("onCreateCommand: /bin/sh|-c|cd /workspaces/my_app", "postCreateCommand: first",
                          "postCreateCommand a: x|y z", "postCreateCommand b: /bin/sh|-c|echo ${HOME}"));
}

TEST(DevContainer, VariablesAndTheUserLieOverTheImages) {
  const images::BuiltImage built{
      {{"PATH", "/bin"}, {"GONE", "1"}},
      R"([{"remoteUser": "vscode", "containerEnv": {"A": "label", "B": "label"}}])"};
  const auto read = must(with_image(R"("containerUser": "root", "containerEnv": {"A": "file"},
      "remoteEnv": {"PATH": "${containerEnv:PATH}:/${containerEnv:A}", "GONE": null, "C": "${containerEnv:NO:x:y}"})",
                                    built));
  EXPECT_THAT(read.environment, ElementsAre(Pair("A", "file"), Pair("B", "label"), Pair("C", "x:y"),
                                            Pair("PATH", "/bin:/file")));
  EXPECT_EQ(read.user, "vscode");
  EXPECT_EQ(must(with_image(R"("remoteUser": "node")", built)).user, "node");
}

TEST(DevContainer, NoVariableOfTheHostsIsRead) {
  ::setenv("MADE_UP", "canary", 1);
  const auto read =
      must(with_image(R"("remoteEnv": {"A": "${localEnv:MADE_UP}", "B": "${env:MADE_UP:usual}"})"));
  EXPECT_THAT(read.environment, ElementsAre(Pair("A", ""), Pair("B", "usual")));
  EXPECT_THAT(read.ignored, ElementsAre(StartsWith("${localEnv:MADE_UP}: "), StartsWith("${env:MADE_UP}: ")));
}

TEST(DevContainer, WhatWouldRunOnTheHostOrOpenItIsNamedAndLeft) {
  for (const std::string key :
       {"initializeCommand", "mounts", "workspaceMount", "runArgs", "privileged", "capAdd", "securityOpt",
        "forwardPorts", "appPort", "secrets", "postStartCommand", "newKey"}) {
    const auto read = must(with_image(concat('"', key, R"(": ["x"])")));
    EXPECT_THAT(read.ignored, ElementsAre(StartsWith(key + ": ")));
    EXPECT_THAT(read.set_up, IsEmpty());
  }
  EXPECT_THAT(
      must(parse(R"({"build": {"dockerfile": "D", "options": ["--ssh"]}, "features": {"f/go:1": {}}})",
                 {.metadata = R"({"privileged": true})"}))
          .ignored,
      ElementsAre(StartsWith("the image's privileged: "), StartsWith("build.options: "),
                  StartsWith("the feature f/go:1: ")));
  EXPECT_THAT(
      must(with_image(R"("name": "n", "customizations": {"a": 1}, "privileged": false, "mounts": [])"))
          .ignored,
      IsEmpty());
}

TEST(DevContainer, TheWorkspaceNeverCoversTheSystem) {
  EXPECT_EQ(must(with_image(R"("workspaceFolder": "/usr/src/${localWorkspaceFolderBasename}/")")).workspace,
            "/usr/src/my_app");
  for (const std::string folder :
       {"/", "/usr", "/etc/x", "/a/../etc", "/var/lib", "app", "/a:/b", "/work/x"}) {
    const auto read = must(with_image(concat(R"("workspaceFolder": ")", folder, '"')));
    EXPECT_EQ(read.workspace, "/workspaces/my_app") << folder;
    EXPECT_THAT(read.ignored, ElementsAre(StartsWith("workspaceFolder: "))) << folder;
  }
}

TEST(DevContainer, AFaultIsGivenWithItsPlace) {
  const std::map<std::string, std::string> cases{
      {"", "file:1:1: the file holds no settings"},
      {"[]", "file:1:1: this must be one"},
      {"{}", "file:1:1: this names no image"},
      {R"({"image": "--privileged"})", "file:1:11: this is not the name of an image"},
      {R"({"image": "oci:/home/me/x y"})", "file:1:11: this is not the name of an image"},
      {R"({"image": ["a"]})", "file:1:11: this must be text"},
      {R"({"build": "Dockerfile"})", "file:1:11: write {"},
      {R"({"dockerComposeFile": "c.yml"})", "file:1:23: a lane has one image"},
      {R"({"image": "a", "remoteUser": "-v"})", "file:1:30: this is not the name or the number"},
      {R"({"image": "a", "remoteEnv": {"A=B": ""}})", "file:1:30: this is not the name of a variable"},
      {R"({"image": "a", "onCreateCommand": {"a": {"b": "c"}}})", "file:1:41: this must be text"}};
  for (const auto& [text, message] : cases) EXPECT_THAT(error_of(parse(text)), StartsWith(message)) << text;
}

TEST(DevContainer, AValueCannotGrowWithoutBound) {
  const images::BuiltImage built{{{"A", std::string(40'000, 'a')}}};
  EXPECT_TRUE(with_image(R"("remoteEnv": {"B": "${containerEnv:A}"})", built));
  EXPECT_THAT(error_of(with_image(R"("remoteEnv": {"B": "${containerEnv:A}${containerEnv:A}"})", built)),
              HasSubstr("too long"));
}

}  // namespace
}  // namespace lanekeep::test
