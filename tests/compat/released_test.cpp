// What every release has stored, opened by today's programs.
#include <cstdlib>

#include "common/sys/path.hpp"
#include "lane/registry/registry.hpp"
#include "tests/compat/fixture.hpp"

namespace lanekeep::test {
namespace {

class Released : public ::testing::TestWithParam<std::string>, protected Fixture {
 protected:
  Released() : Fixture(GetParam()) {}
};
INSTANTIATE_TEST_SUITE_P(, Released, ::testing::Values("0.1.0", "0.2.0"),
                         [](const auto& release) { return join(split(release.param, '.'), "_"); });

TEST_P(Released, RegistryAndRunRecordsSayWhatTheySaid) {
  const auto list = stored("said/list.json");
  ASSERT_EQ(list.at("lanes").size(), 8U);
  expect_all_of(list, must(parse_json(ok("lane list --json"))));
  for (const auto& lane : list.at("lanes")) {
    const std::string name = lane.at("lane");
    SCOPED_TRACE(name);
    expect_all_of(stored(concat("said/", name, ".json")),
                  must(parse_json(ok(concat("lane show --json ", name)))));
    ok("lane log --verify " + name);
    if (name != "died") ok("lane report " + name);
  }
}

TEST_P(Released, RegistryKnowsEachLanesFate) {
  ::setenv("LANEKEEP_HOME", (space.root() + "/srv/state").c_str(), 1);
  auto lanes = must(registry::Registry::open());
  ::unsetenv("LANEKEEP_HOME");
  using registry::Fate;
  for (const auto& [name, fate] : {std::pair{"idle", Fate::kAsJudged},
                                   {"ready", Fate::kAsJudged},
                                   {"died", Fate::kDied},
                                   {"superseded", Fate::kSuperseded},
                                   {"applied", Fate::kApplied},
                                   {"committed", Fate::kCommitted},
                                   {"undone", Fate::kUndone}}) {
    EXPECT_EQ(must(lanes.find(name)).fate, fate) << name;
  }
}

TEST_P(Released, BaselineUndoesALaneInPlace) {
  EXPECT_EQ(ok("lane undo ready; git status -s; cat notes; ls | xargs"),
            "?? applied\n?? notes\nmine\napplied build docs empty notes src\n");
}

TEST_P(Released, ResultOfAVmIsAppliedAndUndone) {
  EXPECT_EQ(ok("lane apply apart; ls docs; lane undo apart; lane undo applied; ls docs; test ! -e applied"),
            "new.md\nmanual.md\n");
}

TEST_P(Released, LaneIsResumedWithItsHomeAndItsPolicy) {
  EXPECT_EQ(ok("lane resume ready -- sh -c 'cat ~/memory; echo $MODE $SAMPLE'"), "said\ntest\n");
  EXPECT_EQ(ok("lane show ready --json | jq -c '[.refusals.waived, .changes[].path]'"),
            R"([1,"new/deep/stray","notes","src/main.c"])"
            "\n");
}

TEST_P(Released, LaneIsAmendedAndPassesTheGate) {
  EXPECT_EQ(ok("lane amend ready --own more; lane commit ready --brief-met --accept notes -m x >&2; git diff "
               "--name-only HEAD^"),
            "new/deep/stray\nsrc/main.c\n");
}

TEST_P(Released, PolicyIsStillApproved) {
  const std::string run = "lane run --allow-empty --policy ../policy.jsonc -- sh -c 'echo $MODEL_KEY $MODE'";
  EXPECT_EQ(ok(run), "lanekeep-placeholder-MODEL_KEY test\n");
  EXPECT_THAT(sh("echo >>../policy.jsonc; " + run).err, HasSubstr("has changed since it was approved"));
}

TEST_P(Released, SnapshotIsCheckedAgainst) {
  const auto checked =
      must(parse_json(sh("lane-evidence check --json --before ../snapshot.json . write '**'").out));
  Strings changed;
  for (const auto& change : checked.at("changes")) changed.push_back(change.at("path"));
  EXPECT_THAT(changed, ElementsAre("applied", "new/deep/stray", "src/main.c"));
  EXPECT_THAT(checked.at("verdict").at("reasons").get<Strings>(), Contains(HasSubstr("lane/committed")));
}

TEST_P(Released, ImageManifestIsListedWhole) {
  const auto listed = ok(
      R"(export LANEKEEP_CACHE=/srv/cache; mkdir -p ../cache/images; cp -r ../image ../cache/images/default-0
                            lane image list --json | jq '.[0]')");
  expect_all_of(stored("image/image.json"), must(parse_json(listed)));
}

}  // namespace
}  // namespace lanekeep::test
