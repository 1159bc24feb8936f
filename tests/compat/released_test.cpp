// What release 0.1.0 stored, opened by today's programs. make_fixture.sh wrote the archive.
#include <cstdlib>

#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"
#include "lane/registry/registry.hpp"
#include "tests/support/workspace.hpp"

namespace lanekeep::test {
namespace {

class Released : public ::testing::Test {
 protected:
  Released() {
    space.ok(concat("mkdir ../srv; tar -xz --no-same-owner -C ../srv -f ",
                    shell_quote(source_path("tests/compat/0.1.0.tar.gz"))));
    space.environment["SAMPLE"] = "made-up-sample-key";
  }

  // Runs `script` in the repository, at the path that the stored files name.
  [[nodiscard]] Captured sh(const std::string& script) const {
    const auto inside =
        "mount --bind ../srv /srv; cd /srv/repo; export HOME=/srv/home LANEKEEP_HOME=/srv/state\n";
    return space.sh(concat("unshare -Urm sh -ec ", shell_quote(inside + script)));
  }

  std::string ok(const std::string& script) const {  // NOLINT(modernize-use-nodiscard)
    auto ran = sh(script);
    if (ran.status != 0) throw std::runtime_error(concat(script, ": ", ran.out, ran.err));
    return std::move(ran.out);
  }

  [[nodiscard]] Json stored(const std::string& path) const {
    return must(parse_json(space.read("../srv/" + path)));
  }

  // Fields may have been added since.
  static void expect_all_of(const Json& then, const Json& now) {
    const auto fields = then.flatten(), found = now.flatten();
    for (const auto& field : fields.items())
      EXPECT_EQ(found.value(field.key(), Json("absent")), field.value()) << field.key();
  }

  Workspace space;
};

TEST_F(Released, RegistryAndRunRecordsSayWhatTheySaid) {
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

TEST_F(Released, RegistryLearnsEachLanesFateFromItsNote) {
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

TEST_F(Released, BaselineUndoesALaneInPlace) {
  EXPECT_EQ(ok("lane undo ready; git status -s; cat notes; ls | xargs"),
            "?? applied\n?? notes\nmine\napplied build docs empty notes src\n");
}

TEST_F(Released, ResultOfAVmIsAppliedAndUndone) {
  EXPECT_EQ(ok("lane apply apart; ls docs; lane undo apart; lane undo applied; ls docs; test ! -e applied"),
            "new.md\nmanual.md\n");
}

TEST_F(Released, LaneIsResumedWithItsHomeAndItsPolicy) {
  EXPECT_EQ(ok("lane resume ready -- sh -c 'cat ~/memory; echo $MODE $SAMPLE'"), "said\ntest\n");
  EXPECT_EQ(ok("lane show ready --json | jq -c '[.refusals.waived, .changes[].path]'"),
            R"([1,"new/deep/stray","notes","src/main.c"])"
            "\n");
}

TEST_F(Released, LaneIsAmendedAndPassesTheGate) {
  EXPECT_EQ(ok("lane amend ready --own more; lane commit ready --brief-met --accept notes -m x >&2; git diff "
               "--name-only HEAD^"),
            "new/deep/stray\nsrc/main.c\n");
}

TEST_F(Released, PolicyIsStillApproved) {
  const std::string run = "lane run --allow-empty --policy ../policy.jsonc -- sh -c 'echo $MODEL_KEY $MODE'";
  EXPECT_EQ(ok(run), "lanekeep-placeholder-MODEL_KEY test\n");
  EXPECT_THAT(sh("echo >>../policy.jsonc; " + run).err, HasSubstr("has changed since it was approved"));
}

TEST_F(Released, SnapshotIsCheckedAgainst) {
  const auto checked =
      must(parse_json(sh("lane-evidence check --json --before ../snapshot.json . write '**'").out));
  Strings changed;
  for (const auto& change : checked.at("changes")) changed.push_back(change.at("path"));
  EXPECT_THAT(changed, ElementsAre("applied", "new/deep/stray", "src/main.c"));
  EXPECT_THAT(checked.at("verdict").at("reasons").get<Strings>(), Contains(HasSubstr("lane/committed")));
}

TEST_F(Released, ImageManifestIsListedWhole) {
  const auto listed = ok(
      R"(export LANEKEEP_CACHE=/srv/cache; mkdir -p ../cache/images; cp -r ../image ../cache/images/default-0
                            lane image list --json | jq '.[0]')");
  expect_all_of(stored("image/image.json"), must(parse_json(listed)));
}

}  // namespace
}  // namespace lanekeep::test
