#include "common/sys/quote.hpp"
#include "tests/lane/agents/support/stand_in.hpp"
#include "tests/vmctl/support/vm_space.hpp"

namespace lanekeep::test {
namespace {

using TurnsInAVm = NeedsVm;

// The image has bash, and no curl.
constexpr const char* kAgentInBash = R"(
  ask() {
    body='{"model": "m", "tools": [{"name": "x", "input_schema": {}}]}'
    exec 3<>/dev/tcp/127.0.0.1/${ANTHROPIC_BASE_URL##*:}
    printf 'POST /v1/messages HTTP/1.0\r\nContent-Length: %s\r\n\r\n%s' ${#body} "$body" >&3
    cat <&3 >/dev/null
  }
  ask; echo 1 >>README.md; touch one
  ask; echo 2 >>README.md; rm one src/main.c; ln -s README.md link
)";

TEST_F(TurnsInAVm, HaveTheirProgramsAndCheckpointsAndCanBeRewound) {
  VmSpace space;
  const StandIn model(space, "model");
  model.write("command", "");
  space.environment.insert({{"ANTHROPIC_API_KEY", kModelKey},
                            {"ANTHROPIC_BASE_URL", "http://127.0.0.1:" + space.environment["MODEL"]}});
  space.ok("lane run --vm --trace --name a --agent claude -- bash -ec " + shell_quote(kAgentInBash));
  EXPECT_EQ(space.ok("lane timeline a --json | jq -c '[.turns[] | [.changes[].path]]'"),
            R"([[],["README.md","one"],["README.md","link","one","src/main.c"]])"
            "\n");
  EXPECT_THAT(space.ok("lane timeline a"), HasSubstr("touch one"));
  const auto patch = space.ok("lane diff a");
  EXPECT_EQ(space.ok("lane rewind a --to 1; lane rewind a --to 2; lane diff a"), patch);
  EXPECT_EQ(space.ok("lane rewind a --to 1; lane apply a; git status -s; tail -n 1 README.md"),
            " M README.md\n?? one\n1\n");
}

}  // namespace
}  // namespace lanekeep::test
