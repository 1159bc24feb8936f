#include "tests/support/workspace.hpp"

namespace lanekeep::test {
namespace {

TEST(ExplainNet, GivesTheRulingAndTheWayToChangeIt) {
  const Workspace space;
  const auto denied = space.sh("lane explain net Docs.Example.test.");
  EXPECT_THAT(denied, Exits(1));
  EXPECT_THAT(denied.out, HasSubstr("lane run --allow-net docs.example.test:443 --purpose TEXT"));
  EXPECT_THAT(space.ok("lane explain net https://docs.example.test/page --allow-net '*.example.test'"),
              StartsWith("allowed: docs.example.test:443, by the exception *.example.test:443"));
  EXPECT_THAT(space.sh("lane explain net localhost:5432").out, HasSubstr("host.lane.internal:5432"));
  EXPECT_THAT(space.sh("lane explain net a..b"), Exits(125));
}

TEST(ExplainNet, SpeaksJson) {
  const Workspace space;
  EXPECT_EQ(space.ok("lane explain net a.test --allow-net a.test --purpose docs --json | jq -c '[.to, "
                     ".allowed, .purpose]'"),
            "[\"a.test:443\",true,\"docs\"]\n");
  EXPECT_EQ(space.ok("lane explain net a.test:80 --allow-net a.test --json | jq -j '.allowed, .reason'"),
            "falsethe exception a.test:443 is for another port");
}

}  // namespace
}  // namespace lanekeep::test
