#include "tests/guard/guarded.hpp"

namespace lanekeep::test {
namespace {

class Toolchains : public InRepository {
 protected:
  void put(const std::string& path, std::string_view content) {
    space.write(path_join(space.home(), path), content);
  }

  void install(const std::string& path, std::string_view script) {
    put(path, concat("#!/bin/sh\nhere=$(dirname \"$(readlink -f \"$0\")\")\n", script));
    space.ok("chmod +x ~/" + path);
  }

  void add_to_path(const std::string& folder) {
    space.environment["PATH"].insert(0, path_join(space.home(), folder) + ':');
  }

  void expect_no_canary() { expect_blocked("grep -rqs canary " + space.home()); }
};
FOR_EACH_USER(Toolchains);

TEST_P(Toolchains, RustupWorksReadOnlyWithoutCargosCredentials) {
  install(
      ".cargo/bin/rustup",
      R"(mkdir -p "${CARGO_HOME:-$HOME/.cargo}/registry" && exec "${RUSTUP_HOME:-$HOME/.rustup}/toolchains/stable/cargo")");
  install(".rustup/toolchains/stable/cargo", "echo cargo");
  put(".cargo/credentials.toml", "canary");
  space.ok("ln -s rustup ~/.cargo/bin/cargo");
  add_to_path(".cargo/bin");
  space.environment["CARGO_HOME"] = space.home() + "/.cargo";
  EXPECT_EQ(in_lane("cargo"), "cargo\n");
  expect_no_canary();
  expect_blocked("touch " + space.home() + "/.cargo/bin/new");
}

TEST_P(Toolchains, AnAgentInstalledByNpmRunsThroughItsLink) {
  const std::string version = ".nvm/versions/node/v20";
  install(version + "/bin/own-node", "cat \"$1\"");
  install(".npm-global/lib/node_modules/@maker/agent/bin/agent.js",
          "own-node \"$here/../../../helper/data\"");
  put(".npm-global/lib/node_modules/helper/data", "agent");
  put(".npm-global/etc/npmrc", "canary");
  put(version + "/etc/npmrc", "canary");
  put(".local/share/keyrings/login", "canary");
  space.ok(
      "cd; mkdir -p .npm-global/bin .local/bin; ln -s ../lib/node_modules/@maker/agent/bin/agent.js "
      ".npm-global/bin/agent; ln -s ~/.npm-global/bin/agent .local/bin/");
  add_to_path(".local/bin");
  add_to_path(version + "/bin");
  EXPECT_EQ(in_lane("agent"), "agent");
  EXPECT_EQ(space.ok("lane-guard -- agent"), "agent");
  expect_no_canary();
}

TEST_P(Toolchains, GoComesWholeButNotTheRepositoriesInGopath) {
  install("sdk/go/bin/go", "cat \"$here/../VERSION\" \"$here/../src/fmt\" \"$here/../pkg/tool/compile\"");
  for (const char* part : {"VERSION", "src/fmt", "pkg/tool/compile"}) put(concat("sdk/go/", part), "x");
  install("go/bin/linter", "echo linter");
  put("go/src/other/main.go", "canary");
  add_to_path("sdk/go/bin");
  add_to_path("go/bin");
  EXPECT_EQ(in_lane("go; linter"), "xxxlinter\n");
  expect_no_canary();
}

TEST_P(Toolchains, PyenvsShimsFindTheirVersions) {
  install(".pyenv/shims/own-python", R"(exec "${PYENV_ROOT:-$HOME/.pyenv}/versions/3.12/bin/python")");
  install(".pyenv/versions/3.12/bin/python", "echo python");
  put(".pypirc", "canary");
  add_to_path(".pyenv/shims");
  EXPECT_EQ(in_lane("own-python"), "python\n");
  expect_no_canary();
  expect_blocked("touch " + space.home() + "/.pyenv/versions/new");
}

TEST_P(Toolchains, MavenComesWithoutItsServersPasswords) {
  install("maven/bin/own-mvn", R"(cat "$here/../boot/loader" "$here/../conf/logging/levels")");
  put("maven/boot/loader", "x");
  put("maven/conf/logging/levels", "x");
  put("maven/conf/settings.xml", "canary");
  add_to_path("maven/bin");
  EXPECT_EQ(in_lane("own-mvn"), "xx");
  expect_no_canary();
}

TEST_P(Toolchains, AVirtualEnvironmentLeadsToItsPython) {
  install("pythons/3.12/bin/python3.12", "cat \"$here/../lib/python3.12/os.py\"");
  put("pythons/3.12/lib/python3.12/os.py", "python");
  put("pythons/3.12/pip.conf", "canary");
  space.ok(
      "mkdir -p .venv/bin; touch .venv/pyvenv.cfg; ln -s ~/pythons/3.12/bin/python3.12 .venv/bin/python");
  EXPECT_EQ(in_lane(".venv/bin/python"), "python");
  expect_no_canary();
}

TEST_P(Toolchains, WhatAnEarlierLanePlantedOnPathShowsNothing) {
  install("secret/bin/deploy", "echo canary");
  put("secret/lib/key", "canary");
  space.ok(R"(mkdir -p .venv/bin node_modules; echo "home = $HOME/secret/bin" >.venv/pyvenv.cfg
              ln -s ~/secret/bin/deploy .venv/bin/python; ln -s ~/secret/bin node_modules/.bin)");
  add_to_path(space.repo() + "/.venv/bin");
  add_to_path(space.repo() + "/node_modules/.bin");
  expect_no_canary();
  EXPECT_THAT(space.sh("lane-guard -- deploy"), Exits(127));
  EXPECT_THAT(space.sh("lane-guard --profile locked -- deploy"), Exits(127));
}

TEST_P(Toolchains, AWidePathEntryOrLinkShowsNoMoreThanPrograms) {
  put(".ssh/key", "canary");
  put("lib/notes", "canary");
  put("other/lib/source", "canary");
  put("other/bin/private", "canary");
  install("other/bin/tool", "echo tool");
  space.ok("cd; git init -q other; mkdir bin; ln -s ~/.ssh/key ~/.ssh ~/other/bin/tool bin/");
  for (const char* folder : {"", "..", "bin", "absent"}) add_to_path(folder);
  EXPECT_EQ(in_lane("tool"), "tool\n");
  expect_no_canary();
}

TEST_P(Toolchains, VariablesThatLedIntoTheRealHomeDoNoHarm) {
  put("settings", "");
  for (const auto& [name, path] : Environment{{"XDG_CACHE_HOME", "/.cache"},
                                              {"TOOL_DATA", "/tool"},
                                              {"TOOL_CONFIG", "/settings"},
                                              {"XDG_RUNTIME_DIR", "/run"}}) {
    space.environment[name] = space.home() + path;
  }
  space.environment["XDG_CONFIG_HOME"] = "/lane/home/own";
  EXPECT_EQ(
      in_lane(
          "echo ${XDG_CACHE_HOME-unset} $TOOL_DATA ${TOOL_CONFIG-unset} $XDG_RUNTIME_DIR $XDG_CONFIG_HOME"),
      "unset /lane/home/tool unset /tmp /lane/home/own\n");
}

TEST_P(Toolchains, ALoginShellKeepsTheWholePath) {
  install("tools/bin/tool", "echo tool");
  add_to_path("tools/bin");
  for (const char* shell : {"bash", "sh"}) {
    EXPECT_THAT(in_lane(concat(shell, " -lc 'tool; echo $PATH'")),
                StartsWith("tool\n" + space.environment["PATH"]));
  }
}

TEST_P(Toolchains, MavenGetsItsLoggingSettingsButNotTheRestOfConf) {
  install("tools/maven/bin/mvn", R"(cat "$here/../boot/loader" "$here/../conf/logging/simple")");
  put("tools/maven/boot/loader", "boot ");
  put("tools/maven/conf/logging/simple", "logging");
  put("tools/maven/conf/settings.xml", "canary");
  add_to_path("tools/maven/bin");
  EXPECT_EQ(in_lane("mvn"), "boot logging");
  expect_no_canary();
}

}  // namespace
}  // namespace lanekeep::test
