// A real agent and real npm in a VM, whose only way out is the broker.
#include "common/sys/path.hpp"
#include "tests/broker/rig/servers.hpp"
#include "tests/lane/agents/support/stand_in.hpp"
#include "tests/vmctl/support/vm_space.hpp"

namespace lanekeep::test {
namespace {

using InAVm = NeedsVm;

TEST_F(InAVm, CodexWorksWithoutTheKeyAndAFollowUpContinuesItsConversation) {
  VmSpace space;
  if (!add_tools(space, "LANEKEEP_TEST_AGENTS"))
    GTEST_SKIP() << "the agent programs are installed by ./dev test";
  space.use_own_cache();
  space.ok(concat("lane image build --add ", parent_of(variable("LANEKEEP_TEST_AGENTS")),
                  "/lib/node_modules/@openai/codex/node_modules/@openai/codex-linux-*/vendor/*/bin/codex"));
  const StandIn model(space, "model");
  space.environment["LANEKEEP_VM_MEMORY"] = "1GiB";
  space.environment["OPENAI_API_KEY"] = kModelKey;
  space.environment["OPENAI_BASE_URL"] = concat("http://127.0.0.1:", space.environment["MODEL"], "/v1");
  space.write(space.home() + "/.codex/AGENTS.md", "Always spell it colour.\n");
  space.write("good.sh", concat("git status --short && (", kLookAround, ") >src/found"));
  const std::string run =
      "lane run --vm --agent codex --own src --brief 'Paint the shed.' -- codex exec -m scripted walrus";

  model.write("command", "sh good.sh");
  ASSERT_THAT(space.sh(run), Exits(0));
  EXPECT_EQ(space.ok("lane show last --json | jq -c .refusals.calls"), "[]\n");
  const auto seen = model.take_seen();
  for (const auto* text : {"Paint the shed.", "Always spell it colour.", kModelKey})
    EXPECT_TRUE(contains(seen, text)) << text;

  const std::string go_on = " --agent codex -- codex exec -m scripted resume --last 'go on'";
  model.write("command", "cp src/found src/again");
  ASSERT_THAT(space.sh("lane resume last" + go_on), Exits(0));
  EXPECT_TRUE(contains(model.take_seen(), "walrus"));
  space.ok("lane apply last");
  EXPECT_EQ(space.read("src/again"), space.read("src/found"));
  EXPECT_THAT(space.read("src/found"), HasSubstr("OPENAI_API_KEY=lanekeep-placeholder"));
  EXPECT_EQ(files_holding(space, kModelKey), "");

  model.write("command", "git commit -am mine");
  EXPECT_THAT(space.sh("lane run --vm" + go_on), Exits(3));
  const auto afresh = model.take_seen();
  EXPECT_TRUE(contains(afresh, "REFUSED: git commit is not permitted."));
  EXPECT_FALSE(contains(afresh, "walrus"));
}

TEST_F(InAVm, NpmInstallsWithTheTokenOutsideAndThenFromTheCache) {
  VmSpace space;
  if (!add_tools(space, "LANEKEEP_TEST_NODE")) GTEST_SKIP() << "npm is found by ./dev test";
  space.use_own_cache();
  space.ok("lane image build --package npm");
  const Servers servers(space);
  const StandIn registry(space, "registry", "$SERVERS");
  space.environment["LANEKEEP_VM_MEMORY"] = "1GiB";
  space.environment["NODE_EXTRA_CA_CERTS"] = space.environment["CA"];
  space.write(space.home() + "/.npmrc",
              servers.expand(concat(
                  "registry=https://localhost:{TLS_REGISTRY}/npm/\n//localhost:{TLS_REGISTRY}/:_authToken=",
                  kRegistryToken)));
  space.write("package.json", R"({"dependencies": {"nosy": "1.0.0"}})");
  registry.write("install.sh", concat("(", kLookAround, ") >../../found"));
  space.ok("echo node_modules >>.gitignore");

  ASSERT_THAT(space.sh("lane run --vm --allow-registry npm -- npm install"), Exits(0));
  EXPECT_THAT(registry.take_seen(), HasSubstr(".tgz with the token"));
  space.ok("lane apply last");
  EXPECT_THAT(space.read("found"), HasSubstr("npm_lifecycle_event=postinstall"));
  EXPECT_EQ(files_holding(space, kRegistryToken), "");

  EXPECT_THAT(space.sh("lane run --vm --allow-empty --allow-registry npm -- npm ci"), Exits(0));
  EXPECT_THAT(registry.take_seen(), Not(HasSubstr(".tgz")));
}

}  // namespace
}  // namespace lanekeep::test
