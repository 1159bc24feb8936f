// The provider in integrations/sandcastle, packed and installed beside the real Sandcastle, with real VMs.
// The checks themselves are the *.test.ts files here.
#include "common/sys/path.hpp"
#include "tests/broker/rig/servers.hpp"
#include "tests/lane/agents/support/stand_in.hpp"
#include "tests/support/manual.hpp"
#include "tests/vmctl/support/vm_space.hpp"

namespace lanekeep::test {
namespace {

class Sandcastle : public NeedsVm {
 protected:
  void SetUp() override {
    NeedsVm::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    if (!variable("LANEKEEP_TEST_NODE").empty() &&
        path_exists(source_path("integrations/sandcastle/node_modules")))
      return;
    if (in_ci()) FAIL() << "CI must run this test, and Node or Sandcastle is missing";
    GTEST_SKIP() << "skipped: Node and Sandcastle are installed by ./dev test";
  }

  // Above the repository, where Node finds the packages and git does not.
  static void install_provider(VmSpace& space) {
    add_tools(space, "LANEKEEP_TEST_NODE");
    space.timeout = std::chrono::minutes(20);
    space.ok("echo .sandcastle/ >>.git/info/exclude");
    must(output_of({.argv = {source_path("tests/integrations/sandcastle/install.sh"), space.root()},
                    .environment = Environment{{"PATH", space.environment["PATH"]}}}));
  }

  static void check(const std::string& name, User user = current_user()) {
    VmSpace space(user);
    install_provider(space);
    if (user != current_user()) {
      space.use_own_cache();
      space.ok("lane image build");
    }
    const auto run =
        space.sh("node --test-reporter=tap ../checks/tests/integrations/sandcastle/" + name + ".test.js");
    EXPECT_EQ(run.status, 0) << run.out << run.err;
    EXPECT_THAT(run.out, HasSubstr("\nok 1 "));
    await("nothing left", [&] { return space.remains().empty(); });
  }
};
using SandcastleSlow = Sandcastle;

TEST_F(Sandcastle, OnlyKnownPlumbingIsUnguardedAndNoMountIsOffered) { check("rules"); }
TEST_F(Sandcastle, TheAgentIsGuardedUnaskedAndOnlyTheOperatorCommits) { check("run"); }
TEST_F(SandcastleSlow, ItWorksForAnOrdinaryUser) { check("run", User::kOrdinary); }
TEST_F(Sandcastle, TheHandleKeepsItsContractAndRunsNothingOfTheAgents) { check("handle"); }
TEST_F(SandcastleSlow, TheVmGoesWithItsOwner) { check("owner"); }

TEST_F(SandcastleSlow, AHookInstallsFromThePolicysRegistryWithTheTokenOutside) {
  VmSpace space;
  install_provider(space);
  space.use_own_cache();
  space.ok("lane image build --package npm");
  const Servers servers(space);
  const StandIn registry(space, "registry", "$SERVERS");
  registry.write("install.sh", concat("(", kLookAround, ") >../../found"));
  space.environment["LANEKEEP_VM_MEMORY"] = "1GiB";
  space.environment["NODE_EXTRA_CA_CERTS"] = space.environment["CA"];
  space.write(space.home() + "/.npmrc",
              servers.expand(concat(
                  "registry=https://localhost:{TLS_REGISTRY}/npm/\n//localhost:{TLS_REGISTRY}/:_authToken=",
                  kRegistryToken)));
  space.write("package.json", R"({"dependencies": {"nosy": "1.0.0"}})");
  space.ok(R"(echo node_modules >>.gitignore; git add -A; git commit -qm packages
              echo '{"registries": ["npm"]}' >~/lane.jsonc; lane approve plan ~/lane.jsonc)");

  const auto run =
      space.sh("node ../checks/tests/integrations/sandcastle/hook.js ~/lane.jsonc 'npm install' 'cat found'");
  ASSERT_THAT(run, Exits(0));
  EXPECT_THAT(registry.take_seen(), HasSubstr(".tgz with the token"));
  EXPECT_THAT(run.out, HasSubstr("npm_lifecycle_event=postinstall"));
  EXPECT_THAT(run.out, Not(HasSubstr(kRegistryToken)));
}

TEST_F(SandcastleSlow, TheManualsProgramsRunRealCodexWithABrokeredKey) {
  VmSpace space;
  if (!add_tools(space, "LANEKEEP_TEST_AGENTS"))
    GTEST_SKIP() << "the agent programs are installed by ./dev test";
  install_provider(space);
  space.use_own_cache();
  space.ok(concat("lane image build --add ", parent_of(variable("LANEKEEP_TEST_AGENTS")),
                  "/lib/node_modules/@openai/codex/node_modules/@openai/codex-linux-*/vendor/*/bin/codex"));
  const StandIn model(space, "model");
  space.environment["LANEKEEP_VM_MEMORY"] = "1GiB";
  space.environment["OPENAI_API_KEY"] = kModelKey;
  space.environment["OPENAI_BASE_URL"] = concat("http://127.0.0.1:", space.environment["MODEL"], "/v1");
  space.ok("git config user.name Operator; git config user.email operator@example.invalid");
  space.write(".sandcastle/.env", "OPENAI_API_KEY=\n");  // Sandcastle then hands the provider the real key.
  const auto programs = snippets_of("docs/how-to/sandcastle.md", "js");
  ASSERT_EQ(programs.size(), 2U);

  space.write(".sandcastle/main.mjs", programs[0]);
  model.write("command", "env >src/found");
  ASSERT_THAT(space.sh("node .sandcastle/main.mjs"), Exits(0));
  EXPECT_TRUE(contains(model.take_seen(), kModelKey));
  EXPECT_EQ(space.ok("git show --format=%s --name-only main"), "Fix the parser\n\nsrc/found\n");
  EXPECT_THAT(space.read("src/found"), HasSubstr("OPENAI_API_KEY=lanekeep-placeholder"));
  EXPECT_THAT(space.read("src/found"), Not(HasSubstr(kModelKey)));

  space.write(".sandcastle/main.mjs", programs[1]);
  model.write("command", "echo true >src/tool && chmod +x src/tool");
  ASSERT_THAT(space.sh("node .sandcastle/main.mjs"), Exits(0));
  EXPECT_EQ(space.ok("git rev-list --count main..parser"), "0\n");
  space.ok(snippets_of("docs/how-to/sandcastle.md", "sh").back());
  EXPECT_EQ(space.ok("git show --format=%s --summary parser"),
            "Fix the parser\n\n create mode 100755 src/tool\n");
}

}  // namespace
}  // namespace lanekeep::test
