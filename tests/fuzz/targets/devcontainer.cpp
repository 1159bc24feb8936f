// The input is a devcontainer.json, and then the label devcontainer.metadata of its image.
#include "lane/images/devcontainer.hpp"

#include <cstdlib>

#include "tests/fuzz/support/target.hpp"

namespace lanekeep::fuzz::devcontainer {
namespace {

// Every word that the settings give a build.
Strings words_of(const images::DevContainer& read) {
  Strings words{read.image, read.dockerfile, read.context, read.target, read.workspace, read.user};
  for (const auto* variables : {&read.arguments, &read.environment}) {
    for (const auto& [name, value] : *variables) {
      REQUIRE(!name.empty() && !contains(name, "="), name);
      words.insert(words.end(), {name, value});
    }
  }
  for (const auto& command : read.set_up) {
    REQUIRE(!command.argv.empty() && !command.name.starts_with("initialize"), command.name);
    words.insert(words.end(), command.argv.begin(), command.argv.end());
  }
  return words;
}

void check(std::string_view input) {
  const auto file = take_field(input);
  const images::BuiltImage built{{{"PATH", "/bin"}}, take_field(input)};
  const auto parse = [&](const char* host_value) {
    ::setenv("FUZZ_HOST", host_value, 1);
    return images::parse_devcontainer(file, "file", "my app", built);
  };
  const auto read = parse("one");
  if (!read) {
    const auto place = split(read.error().message, ':');
    REQUIRE(place.size() > 3 && parse_number(place[1]) && parse_number(place[2]), read.error().message);
    return;
  }
  const auto words = words_of(*read);
  REQUIRE(words == words_of(sure(parse("another"))));
  for (const auto& word : words) REQUIRE(!contains(word, "\0"s), word);

  // Each of these becomes an argument of docker's, or a path that is removed from the image.
  REQUIRE(read->dockerfile.empty() ? images::is_image_name(read->image) : read->image.empty(), read->image);
  REQUIRE(!read->user.starts_with('-'), read->user);
  const auto& workspace = read->workspace;
  REQUIRE(workspace.starts_with('/') && !images::is_system_place(workspace) &&
              !contains(workspace + '/', "/../") && workspace.find_first_of(":,\n") == std::string::npos,
          workspace);
  REQUIRE(read->ignored.size() <= 101);
}

Strings seeds() {
  return {
      R"({"image": "registry.example.com:5000/a/b:1", "remoteUser": "dev", "postCreateCommand": "make ${X}",})",
      R"({"build": {"dockerfile": "Dockerfile", "context": "..", "target": "t", "args": {"V": 3, "H": "${localEnv:FUZZ_HOST}"}}})",
      R"({"dockerFile": "../D", /* old */ "workspaceFolder": "/w/${localWorkspaceFolderBasename}/", "features": {"a": {}}})",
      R"({"image": "a", "containerEnv": {"A": "${env:FUZZ_HOST:b}"}, "remoteEnv": {"PATH": "${containerEnv:PATH}:/x", "A": null}})",
      R"({"image": "a", "onCreateCommand": {"one": ["a", "b"], "two": "c"}, "initializeCommand": "x", "privileged": true})",
      fields(
          {R"({"image": "a", "mounts": [{"source": "/"}], "runArgs": ["-v"], "workspaceFolder": "/etc/../x"})",
           R"([{"id": "f", "remoteUser": "u", "capAdd": ["SYS_PTRACE"], "updateContentCommand": ["x"]}, 1])"}),
      R"({"dockerComposeFile": ["c.yml"], "service": "app"})"};
}

const Registration kTarget{
    "devcontainer",
    {check, seeds,
     R"("containerUser": "options": "cacheFrom": "postStartCommand": "workspaceMount": ${ } ${localEnv:FUZZ_HOST} )"
     R"(${containerEnv: ${containerWorkspaceFolder} ${devcontainerId} null true false // /* */ \u0000 \n /.. --)"}};

}  // namespace
}  // namespace lanekeep::fuzz::devcontainer
