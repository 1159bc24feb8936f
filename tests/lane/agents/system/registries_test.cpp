// Real package managers, with no route out, against a registry of the test's own.
#include "common/sys/path.hpp"
#include "tests/broker/rig/servers.hpp"
#include "tests/lane/agents/support/stand_in.hpp"
#include "tests/support/lane_space.hpp"

namespace lanekeep::test {
namespace {

class Registries : public ::testing::Test {
 protected:
  Registries() : servers((seal_network(), space)), registry(space, "registry", "$SERVERS") {
    space.timeout = std::chrono::minutes(5);
    space.environment["NODE_EXTRA_CA_CERTS"] = space.environment["CA"];
    space.environment["OPERATOR"] = space.home();
    space.environment["SITE"] = servers.expand("api.lane.test:{TLS_REGISTRY}");
  }

  void write_home(const std::string& path, const std::string& text) const {
    auto filled = servers.expand(text);
    if (const auto at = filled.find("{TOKEN}"); at != std::string::npos)
      filled.replace(at, 7, kRegistryToken);
    space.write(path_join(space.home(), path), filled);
  }

  [[nodiscard]] Captured run(const std::string& flags, const std::string& script) const {
    space.write("../script", script);
    return space.sh(concat("lane run --allow-empty ", flags, " -- sh -ec \"$(cat ../script)\""));
  }

  // `script` fetches `file` with the token, which stays outside; a second lane finds it in the cache.
  void expect_brokered_and_cached(const std::string& name, const std::string& script,
                                  const std::string& file) const {
    ASSERT_THAT(run("--allow-registry " + name, concat(script, "\n(", kLookAround, ") >found")), Exits(0));
    EXPECT_THAT(registry.take_seen(), HasSubstr(file + " with the token"));
    EXPECT_THAT(run("--allow-registry " + name, script), Exits(0));
    EXPECT_THAT(registry.take_seen(), Not(HasSubstr(file)));
    EXPECT_EQ(files_holding(space, kRegistryToken), "");
  }

  [[nodiscard]] bool has(const char* program) const {
    return find_program(program, space.environment.at("PATH")).has_value();
  }

  LaneSpace space;
  Servers servers;
  StandIn registry;
};

class Npm : public Registries {
 protected:
  void SetUp() override {
    if (!add_tools(space, "LANEKEEP_TEST_NODE")) GTEST_SKIP() << "npm is found by ./dev test";
    // In place of this machine's. Left in force in a lane, its cafile would shut out the broker's
    // certificate.
    space.write("../global/npmrc", servers.expand("cafile={CA}\n"));
    space.environment["NPM_CONFIG_GLOBALCONFIG"] = space.root() + "/global/npmrc";
    space.environment["NPM_CONFIG_FETCH_RETRIES"] = "0";
    write_home(".npmrc", "registry=https://{SITE}/npm/\n//{SITE}/npm/:_authToken={TOKEN}\n");
    space.write("package.json", R"({"name": "mine", "version": "2.0.0", "dependencies": {"nosy": "1.0.0"}})");
    registry.write("install.sh", concat("(", kLookAround, ") >found"));
    space.ok("echo node_modules >>.gitignore; git add -A; git commit -qm packages");
  }
};

TEST_F(Npm, InstallScriptCannotReadTheTokenAndTheLockFileKeepsTheRealUrl) {
  space.environment["INNOCENT"] = kRegistryToken;
  ASSERT_THAT(run("--allow-registry npm --read ../global --read $CA", "npm install"), Exits(0));
  EXPECT_THAT(registry.take_seen(), HasSubstr("GET /npm/nosy/-/package-1.0.0.tgz with the token"));
  EXPECT_THAT(space.read("node_modules/nosy/found"), HasSubstr("npm_lifecycle_event=postinstall"));
  EXPECT_EQ(files_holding(space, kRegistryToken), "");
  EXPECT_THAT(space.read("package-lock.json"), HasSubstr(servers.expand("https://{SITE}/npm/nosy/-/")));
  EXPECT_THAT(space.ok("lane log last --json"), HasSubstr("key_use"));

  space.environment.erase("INNOCENT");
  space.ok("npm ci");
  EXPECT_THAT(space.read("node_modules/nosy/found"), HasSubstr(kRegistryToken));
}

TEST_F(Npm, TokenIsAddedToReadsOfTheRegistryAndToNothingElse) {
  const auto ran = run("--allow-registry npm", R"(
    npm publish --//$SITE/npm/:_authToken=anything >&2 || echo unpublished
    curl -s https://$SITE/npm/-/echo; exec >/dev/null
    curl -s -X DELETE https://$SITE/npm/deleted
    curl -s -X GET -d body https://$SITE/npm/with-a-body
    curl -s -H 'X-HTTP-Method-Override: DELETE' https://$SITE/npm/overridden
    curl -s --path-as-is https://$SITE/npm/../climbed https://$SITE/beside)");
  EXPECT_THAT(ran, Exits(0));
  EXPECT_THAT(ran.out, HasSubstr("unpublished\nyou sent Bearer *****"));
  const auto seen = registry.take_seen();
  for (const auto* request : {"PUT /npm/mine", "deleted", "with-a-body", "overridden", "climbed", "beside"}) {
    EXPECT_THAT(seen, HasSubstr(concat(request, " without the token")));
  }
  space.ok("npm publish --force");
  EXPECT_THAT(registry.take_seen(), HasSubstr("PUT /npm/mine with the token"));
}

TEST_F(Npm, CacheIsTheRepositorysOwnInPlaceAndInAWorkTree) {
  ASSERT_THAT(run("--allow-registry npm --worktree --own package-lock.json", "npm install"), Exits(0));
  EXPECT_THAT(registry.take_seen(), HasSubstr(".tgz with the token"));
  ASSERT_THAT(run("--allow-registry npm --own src", "npm install --no-package-lock"), Exits(0));
  EXPECT_THAT(registry.take_seen(), Not(HasSubstr(".tgz")));
  EXPECT_FALSE(space.exists(space.home() + "/.npm/_cacache"));

  space.ok("git clone -q . ../other; cd ../other; lane run --allow-registry npm -- npm install");
  EXPECT_THAT(registry.take_seen(), HasSubstr(".tgz with the token"));
}

TEST_F(Npm, RepositoryCannotChooseTheHostOrRunAProgram) {
  space.write(".npmrc", servers.expand("registry=https://other.lane.test:{TLS_REGISTRY}/npm/\n"));
  space.write("bin/npm", "#!/bin/sh\ntouch $OPERATOR/ran\n");
  space.write("hook.js", "require('fs').writeFileSync(process.env.OPERATOR + '/ran', '')");
  space.ok("chmod +x bin/npm");
  // As direnv or `npm run` would leave them.
  const auto ran = space.sh(
      R"(PATH=$PWD/bin:$PATH NODE_OPTIONS="--require $PWD/hook.js" NPM_CONFIG_USERCONFIG=$PWD/.npmrc \
      npm_execpath=npm npm_config_registry=https://other.lane.test:$TLS_REGISTRY/npm/ \
      lane run --allow-empty --allow-registry npm -- curl -s https://other.lane.test:$TLS_REGISTRY/npm/a https://$SITE/npm/b)");
  EXPECT_THAT(ran.err, HasSubstr("--allow-net other.lane.test"));
  EXPECT_EQ(registry.take_seen(), "GET /npm/b with the token\n");
  EXPECT_FALSE(space.exists(space.home() + "/ran"));

  space.ok("ln -sf $PWD/.npmrc ~/.npmrc");
  EXPECT_THAT(run("--allow-registry npm", "true").err, HasSubstr(".npmrc leads to where a lane can write"));
}

TEST_F(Npm, ScopesLoopbackAndTokensFromVariablesWork) {
  write_home(".npmrc",
             "\xEF\xBB\xBF; mine\r\nregistry = "
             "https://{SITE}/open\r\n\r\n@company:registry=\"http://localhost:{REGISTRY}/npm/\"\r\n"
             "//localhost:{REGISTRY}/:_authToken=${COMPANY} # rotates\r\n");
  space.environment["COMPANY"] = kRegistryToken;
  ASSERT_THAT(run("--allow-registry npm", "npm install @company/tool"), Exits(0));
  const auto seen = registry.take_seen();
  EXPECT_THAT(seen, HasSubstr("/npm/@company/tool/-/package-1.0.0.tgz with the token"));
  EXPECT_THAT(seen, HasSubstr("/open/nosy/-/package-1.0.0.tgz without the token"));
  EXPECT_EQ(files_holding(space, kRegistryToken), "");

  write_home(".npmrc", "registry=http://user:{TOKEN}@api.lane.test:{REGISTRY}/npm/\n");
  const auto refused = run("--allow-registry npm", "true");
  EXPECT_THAT(refused, Exits(125));
  EXPECT_THAT(refused.err, HasSubstr("would cross the network in the clear"));
}

TEST_F(Npm, RegistryOfTheSetupIsGoneWhenTheCommandStarts) {
  space.environment["INNOCENT"] = kRegistryToken;
  space.write("../policy.json", R"({"setup": {"run": "npm install", "registries": "npm"}})");
  EXPECT_THAT(run("--policy ../policy.json", "true").err,
              HasSubstr("read from your npm registry during setup"));
  space.ok("lane approve plan ../policy.json");
  const auto ran =
      run("--policy ../policy.json",
          "env >found; test -d node_modules/nosy; curl -sk https://$SITE/npm/late || echo closed");
  EXPECT_EQ(ran.out, "closed\n") << ran.err;
  EXPECT_THAT(registry.take_seen(), Not(HasSubstr("late")));
  EXPECT_EQ(files_holding(space, kRegistryToken), "");
}

TEST_F(Registries, PipInstallsWithAPasswordFromItsUrl) {
  if (!has("pip3")) GTEST_SKIP() << "pip is not installed";
  write_home(".config/pip/pip.conf",
             "[global]\nindex-url = https://user:{TOKEN}@{SITE}/pypi/simple\nextra-index-url =\n");
  expect_brokered_and_cached(
      "pypi", "pip3 install --target $TMPDIR/here sample; test -f $TMPDIR/here/sample.py", ".whl");
}

TEST_F(Registries, APasswordThatTheServerDecodesIsMaskedInItsAnswer) {
  if (!has("pip3")) GTEST_SKIP() << "pip is not installed";
  write_home(".config/pip/pip.conf", "[global]\nindex-url = https://user:{TOKEN}@{SITE}/pypi/simple\n");
  EXPECT_THAT(run("--allow-registry pypi", "curl -s https://$SITE/pypi/-/whoami").out,
              StartsWith("you are user:*****"));
  EXPECT_THAT(
      space.ok(concat("curl -s --cacert $CA -u user:", kRegistryToken, " https://$SITE/pypi/-/whoami")),
      HasSubstr(kRegistryToken));
}

TEST_F(Registries, ANetrcElsewhereAndPipsSiteFileAreHiddenWhereTheLaneCouldReadThem) {
  if (!has("pip3")) GTEST_SKIP() << "pip is not installed";
  space.ok("python3 -m venv --without-pip --system-site-packages ../shown");
  write_home("../shown/bin/pip", "#!/bin/sh\nexec python3 -m pip \"$@\"\n");
  write_home("../shown/pip.conf", "[global]\nindex-url = https://user:{TOKEN}@{SITE}/pypi/simple\n");
  write_home("../shown/logins", "machine other.lane.test login user password {TOKEN}\n");
  space.ok("chmod +x ../shown/bin/pip");
  space.environment["PATH"].insert(0, space.root() + "/shown/bin:");
  space.environment["NETRC"] = space.root() + "/shown/logins";
  const auto* look = "grep -ls made-up-registry ../shown/* || true";
  EXPECT_EQ(run("--read ../shown", look).out, "../shown/logins\n../shown/pip.conf\n");
  const auto opened = run("--read ../shown --allow-registry pypi", look);
  EXPECT_THAT(opened, Exits(0));
  EXPECT_EQ(opened.out, "");
}

TEST_F(Npm, BriefNamesTheRegistryAndThePresetsKeyAsTheLaneIsTold) {
  const std::string flags = "--allow-registry npm --agent claude";
  EXPECT_THAT(space.ok("lane brief " + flags + " 2>&1"), HasSubstr("this brief is not complete"));
  space.environment["ANTHROPIC_API_KEY"] = kModelKey;
  const auto brief = space.ok("lane brief " + flags);
  EXPECT_THAT(brief, AllOf(HasSubstr("install packages with npm"), HasSubstr("`ANTHROPIC_API_KEY` holds")));
  EXPECT_EQ(run(flags, "cat $LANE_BRIEF").out, brief);
}

TEST_F(Registries, GoDownloadsWithAPasswordFromNetrc) {
  if (!has("go")) GTEST_SKIP() << "go is not installed";
  write_home(".config/go/env", "GOPROXY=https://{SITE}/go,off\nGONOSUMDB=lane.test\n");
  write_home(".netrc",
             "machine other.lane.test login no password no\nmachine api.lane.test\n  login user\n  password "
             "{TOKEN}\n");
  expect_brokered_and_cached("go", "go mod download lane.test/sample@v1.0.0", ".zip");
}

TEST_F(Registries, CargoFetchesThroughAReplacedSource) {
  // Under rustup, the cargo on PATH needs the caller's HOME.
  const auto real = output_of({.argv = {"sh", "-c", "rustup which cargo 2>/dev/null || command -v cargo"}});
  if (!real) GTEST_SKIP() << "cargo is not installed";
  space.environment["PATH"].insert(0, parent_of(trim(*real)) + ':');
  if (space.sh("cargo -V | awk -F '[ .]' '{ exit $3 < 74 }'").status != 0)
    GTEST_SKIP() << "cargo is older than 1.74";
  EXPECT_THAT(run("--allow-registry cargo", "cat $LANE_BRIEF").out,
              ::testing::ContainsRegex("`\\*\\.[a-z.]+`: install packages with cargo"));

  write_home(".cargo/config.toml",
             "[registries.our-own]\nindex = "
             "'sparse+https://{SITE}/cargo/index/'\n[source.crates-io]\nreplace-with = 'our-own'\n");
  write_home(".cargo/credentials.toml", "[registries.our-own]\ntoken = '{TOKEN}'\n");
  space.write("Cargo.toml", "[package]\nname = 'mine'\nversion = '1.0.0'\n[dependencies]\nsample = '1'\n");
  space.write("src/lib.rs", "");
  expect_brokered_and_cached("cargo", "cargo fetch", "/download");

  // Where cargo's folder is one that a lane can read, and a source's URL holds the token too.
  space.ok(concat("cp -r ~/.cargo ../shown; printf '[source.m]\\ngit = \"https://me:", kRegistryToken,
                  "@git.lane.test/m\"\\n' >>../shown/config.toml"));
  space.environment["CARGO_HOME"] = space.root() + "/shown";
  const auto* look = "cat ../shown/*.toml; cat ~/.cargo/config.toml";
  EXPECT_THAT(run("--read ../shown", look).out, HasSubstr(kRegistryToken));
  EXPECT_THAT(run("--read ../shown --allow-registry cargo", look).out,
              AllOf(HasSubstr("git.lane.test/m"), Not(HasSubstr(kRegistryToken))));
}

TEST_F(Registries, PipsOwnDefaultOpensItsIndexAndItsFiles) {
  if (!has("pip3")) GTEST_SKIP() << "pip is not installed";
  space.environment["PIP_CONFIG_FILE"] = "/dev/null";
  EXPECT_EQ(run("--allow-registry pypi", "grep -c 'install packages with pip' $LANE_BRIEF").out, "2\n");
}

TEST_F(Registries, ADownloadIsFollowedToStorageThatStaysClosed) {
  if (!has("go")) GTEST_SKIP() << "go is not installed";
  // The storage stands for a public server: only the operator's proxy knows its name.
  space.environment["https_proxy"] = servers.expand("http://127.0.0.1:{PROXY}");
  const auto storage = servers.expand("https://storage.lane.test:{HTTPS}");
  const auto fetch = [&](const std::string& location, const std::string& arguments) {
    registry.write("storage", location);
    return run("--allow-registry go", "curl -sL -H 'X-Secret: mine' " + arguments + " || true").out;
  };
  write_home(".config/go/env", "GOPROXY=https://{SITE}/open\nGOSUMDB=off\n");
  EXPECT_EQ(fetch(storage + "/hello", "https://$SITE/open/a.zip"), "hello\n");
  write_home(".config/go/env", "GOPROXY=https://user:{TOKEN}@{SITE}/go\nGOSUMDB=off\n");
  EXPECT_EQ(fetch(concat(storage, "/redirect?", storage, "/hello"), "https://$SITE/go/a.zip"), "hello\n");
  EXPECT_THAT(servers.seen(), AllOf(Not(HasSubstr("Authorization")), Not(HasSubstr("X-Secret"))));

  EXPECT_EQ(fetch(storage + "/hello", storage + "/hello"), "");
  EXPECT_EQ(fetch(storage + "/hello", "https://$SITE/go/a?b.zip"), "");
  EXPECT_THAT(fetch(servers.expand("https://other.lane.test:{HTTPS}/hello"), "https://$SITE/go/a.zip"),
              HasSubstr("a loopback address"));
  auto far = storage + "/hello";
  for (int hop = 0; hop < 5; ++hop) far.insert(0, storage + "/redirect?");
  EXPECT_THAT(fetch(far, "https://$SITE/go/a.zip"), HasSubstr("at most 5 redirects"));
}

TEST_F(Registries, UvIsToldOfPipsIndex) {
  if (!has("pip3")) GTEST_SKIP() << "pip is not installed";
  write_home(".config/pip/pip.conf", "[global]\nindex-url = https://user:{TOKEN}@{SITE}/pypi/simple\n");
  EXPECT_EQ(run("--allow-registry pypi", "echo $UV_DEFAULT_INDEX").out,
            servers.expand("https://{SITE}/pypi/simple\n"));
}

TEST_F(Npm, TheReleaseAgeAndYarnsSettingsReachTheLane) {
  space.write("../global/npmrc", "");
  write_home(".npmrc", "registry=https://{SITE}/npm/\n//{SITE}/npm/:_authToken={TOKEN}\nmin-release-age=7\n");
  EXPECT_THAT(
      run("--allow-registry npm", "cat ~/.npmrc ~/.yarnrc.yml; echo $YARN_HTTPS_PROXY").out,
      AllOf(HasSubstr("\nmin-release-age=7\n"), Not(HasSubstr("cafile")),
            HasSubstr(servers.expand("npmRegistryServer: \"https://{SITE}/npm/\"\nhttp://127.0.0.1:"))));
  write_home(".npmrc", "");
  EXPECT_THAT(run("--allow-registry npm", "cat $LANE_BRIEF").out, HasSubstr("registry.yarnpkg.com"));
  EXPECT_THAT(run("", "npm install").err, HasSubstr("to allow: --allow-registry npm, or"));
}

}  // namespace
}  // namespace lanekeep::test
