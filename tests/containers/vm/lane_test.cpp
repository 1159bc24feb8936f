// A whole lane with containers: its setup, its verdict, a follow-up and the gate, each in a VM of its own.
#include "common/wire/json.hpp"
#include "tests/containers/vm/engine_space.hpp"

namespace lanekeep::test {
namespace {

using ContainerLane = NeedsVm;

TEST_F(ContainerLane, KeepsItsEngineToTheGateAndSharesNothingOfIt) {
  const EngineSpace space;
  space.write("../p.json",
              to_json_text({{"containers", true},
                            {"setup", {kImportBase}},
                            {"tests", {"docker run -v $PWD:/w base grep -x private /w/out/file"}}}));
  // A warm VM is booted before anything is known of its lane.
  space.ok("lane approve plan ../p.json; lane vm warm 1");
  const std::string stock =
      "docker images --format {{.Repository}} | sort; docker volume ls -q; docker ps -a --format {{.Names}}";
  space.write("../script", concat(R"sh(
      docker tag base mine
      docker run --name kept -v data:/data -v $PWD:/w base sh -ec \
        'umask 077; mkdir /w/out; echo private >/w/out/file; chown -R 999:999 /w/out /w/README.md'
      )sh",
                                  stock));
  EXPECT_THAT(
      space.sh(
          R"sh(lane run --vm --name a --own 'out/**' --policy ../p.json -- sh -ec "$(cat ../script)")sh"),
      Prints("base\nmine\ndata\nkept\n"));
  space.ok("lane vm warm 0");

  const auto manifest = must(parse_json(space.ok("cat " + space.state() + "/lanes/a/manifest.json")));
  EXPECT_EQ(manifest["vm"]["warm"], true);
  EXPECT_EQ(manifest["image"]["containers"], true);
  ASSERT_EQ(manifest["changes"].size(), 1U);
  EXPECT_EQ(manifest["changes"][0]["path"], "out/file");
  const auto& contract = manifest["contract"];
  EXPECT_THAT(contract["containers"].value("by", ""), ::testing::ContainsRegex("^Docker [0-9.]+, child"));
  EXPECT_EQ(contract["git_pin"]["status"], "enforced");
  EXPECT_EQ(contract["privileges"]["status"], "partial");

  // Only the setup's image is there, made anew.
  EXPECT_THAT(space.sh(concat("lane resume a -- sh -ec '", stock, "'")), Prints("base\n"));
  space.ok("lane commit a --brief-met -m text >&2");
  EXPECT_EQ(space.ok("git show lane/a:out/file"), "private\n");
  EXPECT_THAT(space.remains(), IsEmpty());
}

TEST_F(ContainerLane, AnImageWithoutTheEngineIsRefusedBeforeAnyBoot) {
  const VmSpace space;
  for (const auto* command : {"lane run --vm --containers -- true", "lane vm create --containers"}) {
    EXPECT_THAT(space.sh(command),
                IsRefusedWith("has no container engine; run: lane image build --name test --containers"));
  }
  EXPECT_THAT(space.remains(), IsEmpty());
}

}  // namespace
}  // namespace lanekeep::test
