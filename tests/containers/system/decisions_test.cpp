// What is decided about containers before any VM boots.
#include <algorithm>

#include "guard/blueprint.hpp"
#include "image/builder/store.hpp"
#include "lane/policy/policy.hpp"
#include "tests/support/lane_space.hpp"

namespace lanekeep::test {
namespace {

using ::testing::AllOf;

class ContainerRefusal : public LaneForEachUser {};
FOR_EACH_USER(ContainerRefusal);

TEST_P(ContainerRefusal, WithoutAVmGivesTheReasonAndTheFix) {
  space.write("../p.json", R"({"containers": true})");
  space.ok("lane approve plan ../p.json");
  for (const auto* flags :
       {"--containers", "--containers --worktree", "--containers --best-effort", "--policy ../p.json"}) {
    const auto result = space.sh(concat("lane run ", flags, " -- touch ran"));
    EXPECT_THAT(result, Exits(125)) << flags;
    EXPECT_THAT(result.err, AllOf(HasSubstr("way out of the lane"), HasSubstr("add --vm"))) << flags;
  }
  EXPECT_FALSE(space.exists("ran"));
  EXPECT_THAT(space.lane_folders(), IsEmpty());
  EXPECT_THAT(space.sh("lane run -- touch ran"), Exits(0));
}

TEST_P(ContainerRefusal, ACommandInAVmThatHoldsItsHiddenPathsGetsNone) {
  space.write("../hide.json", R"({"files": {"hide": [".env"]}})");
  space.write("../both.json", R"({"files": {"hide": [".env"]}, "containers": true})");
  space.ok("lane approve plan ../both.json");
  const auto exec = [&](const char* flags) {
    return space.sh(concat("lane vm exec lane-0123456789ab ", flags, " -- true")).err;
  };
  for (const auto* flags : {"--containers --policy ../hide.json", "--policy ../both.json"})
    EXPECT_THAT(exec(flags), AllOf(HasSubstr(".env from containers"), HasSubstr("lane run --vm"))) << flags;
  for (const auto* flags : {"--containers", "--policy ../hide.json"})
    EXPECT_THAT(exec(flags), HasSubstr("there is no VM")) << flags;
}

TEST(ContainerPolicy, IsAGrantAndIsKeptWhenThePolicyIsStored) {
  const auto policy = must(policy::parse_policy(R"({"containers": true})", "p"));
  EXPECT_THAT(policy::grants(policy, "/"), ElementsAre("run containers"));
  EXPECT_TRUE(must(policy::parse_policy(to_text(policy), "p")).containers);
  EXPECT_THAT(to_text(policy::Policy{}), Not(HasSubstr("containers")));
  EXPECT_THAT(error_of(policy::parse_policy(R"({"containers": "docker"})", "p")), HasSubstr("true or false"));
}

// A cache that holds only manifests, which is all that choosing an image reads.
class ContainerImage : public ::testing::Test {
 protected:
  Json manifest(bool containers) const {
    return image::provenance(
        {.name = "default",
         .tools = must(image::tools_digest(space.install(), "", image::kHostArchitecture)),
         .packages = {"make"},
         .containers = containers});
  }
  void store(const Json& json) const {
    must(make_folders(space.home() + "/images/default-0"));
    space.write(space.home() + "/images/default-0/image.json", to_json_text(json));
  }
  Result<image::Image> find(bool containers) const {
    return image::find_image(space.home(), "default", space.install(), {.containers = containers});
  }

  Workspace space;
};

TEST_F(ContainerImage, OneWithoutTheEngineIsRefusedWithTheCommandThatAddsIt) {
  EXPECT_EQ(error_of(find(true)), "there is no VM image 'default'; run: lane image build --containers");
  auto from_before_containers = manifest(false);
  from_before_containers.erase("containers");
  store(from_before_containers);
  EXPECT_TRUE(find(false));
  EXPECT_EQ(
      error_of(find(true)),
      "the VM image 'default' has no container engine; run: lane image build --containers --package make");
}

TEST_F(ContainerImage, OneWithTheEngineServesEveryLaneAndKeepsItWhenRebuilt) {
  auto json = manifest(true);
  store(json);
  EXPECT_TRUE(find(true));
  EXPECT_TRUE(find(false));
  json["tools"] = "sha256:0";
  store(json);
  EXPECT_THAT(error_of(find(false)), HasSubstr("run: lane image build --containers --package make"));
}

class ContainerPlan : public ::testing::Test {
 protected:
  ContainerPlan() { space.init_repo(); }

  guard::Blueprint plan(const std::optional<guard::Engine>& with) const {
    const guard::Features all{
        .mounts = true, .processes = true, .network = true, .ipc = true, .seccomp = true, .landlock = 6};
    return must(
        guard::make_blueprint({.command = {"true"}, .worktree = space.repo(), .engine = with}, all, {}, {}));
  }

  Workspace space;
  guard::Engine engine{.name = "Docker 1.2", .data = space.home(), .ids = {100000, 65536}};
};

TEST_F(ContainerPlan, TheCommandKeepsItsOwnRulesAndIsShownOnlyWhatTheContractNames) {
  const auto plain = plan(std::nullopt);
  const auto with_engine = plan(engine);
  EXPECT_EQ(with_engine.filters, plain.filters);
  EXPECT_EQ(with_engine.ruleset.handled, plain.ruleset.handled);
  EXPECT_EQ(with_engine.must_not_write, plain.must_not_write);
  Strings added;
  for (const auto& [path, entry] : with_engine.layout.view.entries()) {
    if (!plain.layout.view.entries().contains(path)) added.push_back(path);
  }
  EXPECT_THAT(added, ElementsAre("/lane/engine", "/run", "/sys", "/var/run"));
}

TEST_F(ContainerPlan, TheContractNamesTheEngineAndAllThatWasRelaxed) {
  auto contract = guard::contract_of(plan(engine));
  const auto before = encode(contract);
  guard::report_engine(contract, engine);
  const auto after = encode(contract);
  EXPECT_EQ(after["containers"]["by"], "Docker 1.2, child user namespace");
  EXPECT_THAT(after["containers"].value("detail", ""), AllOf(HasSubstr("65536"), HasSubstr("capability")));
  EXPECT_EQ(after["container_limits"]["status"], "enforced");
  for (const auto* row : {"syscalls", "privileges", "landlock"}) {
    EXPECT_EQ(before[row]["status"], "enforced") << row;
    EXPECT_EQ(after[row]["status"], "partial") << row;
  }
  for (const auto* row : {"files", "git", "network", "syscalls", "privileges", "landlock"})
    EXPECT_THAT(after[row].value("detail", ""), HasSubstr("; for containers, ")) << row;
}

TEST_F(ContainerPlan, NoRowIsMadeStrongerThanItWas) {
  wire::Contract contract{{"landlock", wire::Status::kOff, "", ""},
                          {"hidden", wire::Status::kEnforced, "", ""}};
  guard::report_engine(contract, engine);
  EXPECT_EQ(contract.front().status, wire::Status::kOff);
  EXPECT_EQ(contract.at(1).status, wire::Status::kPartial);
}

}  // namespace
}  // namespace lanekeep::test
