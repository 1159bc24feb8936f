#include "guard/view/home_files.hpp"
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

TEST_P(Toolchains, AnEnvironmentInASubfolderLeadsToItsPythonWhateverItsName) {
  for (const auto& [version, folder] : Environment{{"3.11", "services/api/.venv"}, {"3.12", "tools/env"}}) {
    install(concat("pythons/", version, "/bin/python3"), "cat \"$here\"/../lib/python3/os.py");
    put(concat("pythons/", version, "/lib/python3/os.py"), version);
    put(concat("pythons/", version, "/pip.conf"), "canary");
    space.ok(concat("mkdir -p ", folder, "/bin; cd ", folder, "; touch pyvenv.cfg; ln -s ~/pythons/", version,
                    "/bin/python3 bin/python"));
  }
  install("secret/bin/python3", "echo canary");
  put("secret/lib/key", "canary");
  space.ok(R"(mkdir -p planted/.venv/bin; echo "home = $HOME/secret/bin" >planted/.venv/pyvenv.cfg
              ln -s ~/secret/bin/python3 planted/.venv/bin/python; ln -s ~/secret planted/venv)");
  EXPECT_EQ(in_lane("services/api/.venv/bin/python; tools/env/bin/python"), "3.113.12");
  expect_no_canary();

  space.ok("mkdir $(seq -f wide%g 300)");
  EXPECT_EQ(space.ok("cd services/api; lane-guard -- .venv/bin/python"), "3.11");
}

TEST_P(Toolchains, APinFindsAVersionThatIsNotOnPath) {
  put(".nvm/nvm.sh", "");
  install(".nvm/versions/node/v18/bin/own-node", "echo 18");
  put(".nvm/versions/node/v18/etc/npmrc", "canary");
  put("../.nvmrc", "v18");
  space.environment["NVM_DIR"] = space.home() + "/.nvm";
  install(".pyenv/shims/own-python", "exec $PYENV_ROOT/versions/$(cat .python-version)/bin/python");
  install("built/bin/python", "echo built");
  put("built/pip.conf", "canary");
  add_to_path(".pyenv/shims");
  space.ok("echo mine >.python-version; mkdir ~/.pyenv/versions; ln -s ~/built ~/.pyenv/versions/mine");
  EXPECT_EQ(in_lane("$NVM_DIR/versions/node/$(cat ../.nvmrc)/bin/own-node; own-python"), "18\nbuilt\n");

  put("key", "canary");
  space.ok("ln -s ~/key ../.python-version; ln -s ~/key .nvmrc");
  expect_no_canary();
}

TEST_P(Toolchains, CorepackFindsItsVersionsAndCanAddMore) {
  install("node/bin/corepack", "");
  put(".cache/node/corepack/v1/pnpm/9.0.0/.corepack", "pinned ");
  put(".cache/node/corepack/lastKnownGood.json", "default");
  put(".cache/other/file", "canary");
  add_to_path("node/bin");
  EXPECT_EQ(in_lane("cd ~/.cache/node/corepack; cat v1/pnpm/9.0.0/.corepack lastKnownGood.json; "
                    "mkdir v1/pnpm/10.0.0; : >lastKnownGood.json"),
            "pinned default");
  EXPECT_EQ(space.read(space.home() + "/.cache/node/corepack/lastKnownGood.json"), "default");
  expect_no_canary();
}

TEST_P(Toolchains, MiseGetsItsDefaultVersionsAndNoOtherSetting) {
  install(".local/bin/mise", "");
  put(".local/share/mise/installs/node/20/file", "");
  put(".config/mise/config.toml",
      "[env]\nA = 'canary'\n[tools]\nnode = '20' # canary\nb = {\n  key = 'canary'\n}\n[tools.c]\nd = "
      "'canary'");
  add_to_path(".local/bin");
  EXPECT_EQ(in_lane("cat ~/.config/mise/config.toml"), "[tools]\nnode = '20'\n");
  expect_no_canary();
}

TEST_P(Toolchains, PnpmGetsAnEmptyStoreAtThePathOfTheOperators) {
  const auto store = space.home() + "/.local/share/pnpm/store";
  put(store + "/v10/files/private", "canary");
  install(".local/share/pnpm/pnpm", "");
  space.write("node_modules/.modules.yaml", concat("{\n  \"storeDir\": \"", store, "/v10\",\n}\n"));
  const auto* use = "cat ~/.config/pnpm/rc; cd $pnpm_config_store_dir; mkdir -p v10/files; touch v10/new";
  EXPECT_EQ(in_lane(use), concat("store-dir=", store, '\n'));
  add_to_path(".local/share/pnpm");
  space.ok("rm -r node_modules");
  EXPECT_EQ(in_lane(use), concat("store-dir=", store, '\n'));
  EXPECT_FALSE(space.exists(store + "/v10/new"));
  expect_no_canary();
}

TEST_P(Toolchains, APlantedStoreShowsNothingAndCoversNothing) {
  put(".ssh/key", "canary");
  for (const auto& store : Strings{space.home() + "/.ssh", space.home(), space.repo() + "/.git", "/usr/bin",
                                   "/", "/lane/bin", "/tmp", "/x/../etc", "/" + std::string(5000, 'x')}) {
    space.write("node_modules/.modules.yaml", concat("storeDir: ", store, "/v10\n"));
    expect_no_canary();
    EXPECT_EQ(in_lane("git log --oneline | wc -l; ! touch .git/new 2>/dev/null"), "1\n") << store;
  }
  space.ok("rm node_modules/.modules.yaml; mkfifo node_modules/.modules.yaml");
  EXPECT_EQ(in_lane("echo started"), "started\n");
}

TEST_P(Toolchains, AFilterThatGitsConfigNamesRunsButAPlantedOneIsNotShown) {
  install("filters/upper", "tr a-z A-Z");
  install("filters/lower", "tr A-Z a-z <\"$1\"");
  install("filters/deploy", "echo canary");
  space.ok(R"(git config filter.up.clean "'$HOME/filters/upper' --flag"
              git config diff.up.textconv '~/filters/lower'; git config include.path ../shared
              git config -f shared filter.planted.clean ~/filters/deploy
              ln -s ~/filters/deploy tool; git config filter.linked.clean "$PWD/tool"
              echo 'README.md filter=up diff=up' >.gitattributes; echo New >README.md)");
  EXPECT_THAT(in_lane("git diff --no-textconv README.md; git diff README.md"),
              AllOf(HasSubstr("+NEW"), HasSubstr("+new")));
  expect_no_canary();
}

TEST_P(Toolchains, GitReadsAnEncryptedRepositoryWithoutItsKey) {
  space.ok(R"(git-crypt init; echo 'src/*.conf filter=git-crypt diff=git-crypt' >.gitattributes
              echo blue >src/a.conf; git add -A; git commit -qm more; echo pink >src/a.conf)");
  EXPECT_EQ(in_lane("git status --short 2>&1; git diff >/dev/null; git log -p >/dev/null"),
            " M src/a.conf\n");
  expect_blocked("cat .git/git-crypt/keys/default");
}

TEST_P(Toolchains, AProjectReachedThroughASymlinkHasBothSpellings) {
  put("notes", "canary");
  space.ok("ln -s \"$(dirname \"$PWD\")\" ~/code");
  const auto spelled = space.home() + "/code/repo";
  const auto enter = concat("cd ", spelled, "; ");
  EXPECT_EQ(space.ok(enter + guarded(concat("pwd; touch ", spelled, "/new; ls ", space.repo(), "/new"))),
            concat(spelled, '\n', space.repo(), "/new\n"));
  expect_blocked(concat("cat ", space.home(), "/code/home/notes"), "", enter);
}

TEST_P(Toolchains, ANamedPathInTheHomeIsInTheLanesHomeToo) {
  put(".cache/models/weights", "weights");
  put(".cache/other/file", "canary");
  EXPECT_EQ(in_lane("cat ~/.cache/models/weights; mkdir ~/.cache/other", "--read ~/.cache/models"),
            "weights");
  expect_blocked("touch ~/.cache/models/new", "--read ~/.cache/models");
  EXPECT_EQ(in_lane("cat ~/.cache/models/weights; mkdir ~/.cache/own", "--read ~/.cache"), "weights");
  in_lane("touch ~/.cache/models/written", "--write ~/.cache/models");
  EXPECT_TRUE(space.exists(space.home() + "/.cache/models/written"));
}

TEST_P(Toolchains, AKeptHomeLosesLapsedLinksAndItsOwnLinksAreNotFollowed) {
  const auto home = space.root() + "/kept";
  space.ok("mkdir ../kept ../outside; ln -s ../outside ../kept/planted; ln -s x ../outside/link");
  guard::furnish_home(home, {{.path = "granted", .link = "/usr"}, {.path = "planted/new", .content = "x"}});
  EXPECT_EQ(read_link(home + "/granted").value_or(""), "/usr");
  const auto list = home + "/.lanekeep-links.1";
  must(write_file(list, concat(must(read_file(list)), "planted/link", '\0', "../outside/link")));
  guard::furnish_home(home, {});
  EXPECT_EQ(space.ok("ls -A ../kept ../outside"), "../kept:\nplanted\n\n../outside:\nlink\n");
}

TEST_P(Toolchains, AnotherUserHasNoNumberInALane) {
  EXPECT_THAT(space.sh(guarded("touch new; chown 12345 new")).err, HasSubstr("Invalid argument"));
}

}  // namespace
}  // namespace lanekeep::test
