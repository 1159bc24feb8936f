// The limits that only a whole program enforces.
#include "tests/limits/page.hpp"
#include "tests/support/lane_space.hpp"
#include "tests/support/refusal.hpp"

namespace lanekeep::test {
namespace {

void expect_refused(const Captured& ended, const DocumentedLimit& limit) {
  EXPECT_THAT(ended, Fails());
  EXPECT_TRUE(names(ended.err, limit)) << limit.constant << ": " << ended.err.substr(0, 300);
}

TEST(ProgramLimit, OfAnOnDemandCommandAndAnMcpRequest) {
  const Workspace space;
  const auto words = documented("common/wire/exec_call.hpp", "kLongest");
  const auto command = [&](std::uint64_t size) {
    return space.sh(concat("lane-exec $(yes word | head -n ", size / 8, ')'));
  };
  EXPECT_THAT(command(words.figure - 64).err, HasSubstr("there is no broker"));
  expect_refused(command(words.figure), words);

  const auto line = documented("envscrub/exec", "kLongestLine");
  const auto request = [&](std::uint64_t size) {
    std::string text = R"({"id": 1, "method": "ping"})";
    space.write("request", text.append(size - text.size(), ' ') + '\n');
    return space.sh("lane-exec --mcp <request");
  };
  EXPECT_THAT(request(line.figure).out, HasSubstr(R"("result":{})"));
  expect_refused(request(line.figure + 1), line);
}

TEST(ProgramLimit, OfASnapshotThroughAPipe) {
  const LaneSpace space;
  expect_refused(space.sh("yes | lane-evidence check --before /dev/stdin . write"),
                 documented("evidence/tree", "kLongestPipedSnapshot"));
}

TEST(ProgramLimit, OfBrokerPorts) {
  auto limit = documented("common/sys", "kMostPassedDescriptors");
  const auto with_ports = [&](std::uint64_t ports) {
    LaneSpace space;
    space.environment["KEY"] = "made-up-key-value";
    auto secrets = Json::array();
    while (--ports > 0) {
      secrets.push_back({{"name", concat('K', ports)},
                         {"from", "env:KEY"},
                         {"upstream", "https://api.example.com"},
                         {"url_env", concat('U', ports)}});
    }
    space.write("../policy", to_json_text({{"secrets", secrets}}));
    return space.sh(
        "lane approve plan ../policy >/dev/null && lane run --allow-empty --policy ../policy -- true");
  };
  limit.as_written = concat(--limit.figure);
  EXPECT_THAT(with_ports(limit.figure), Exits(0));
  expect_refused(with_ports(limit.figure + 1), limit);
}

TEST(ProgramLimit, OfEventsLeavesTheVerdictCountingEveryRefusal) {
  const LaneSpace space;
  const auto most = documented("lane/run", "kMostEvents").figure;
  space.write("flood.py", concat(R"(
import socket
address = open("/lane/kit/card").read().split("\0")[6]
sender = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
for _ in range()",
                                 most + 5, R"():
    sender.sendto(b'{"argv": ["status"], "read_intent": true}', address)
sender.sendto(b'{"argv": ["commit"]}', address)
)"));
  EXPECT_THAT(space.sh("lane run --run-dir ../run -- python3 flood.py"), Exits(3));
  EXPECT_THAT(space.ok("grep '\"dropped\"' ../run/audit.jsonl"), HasSubstr(R"("count":5)"));
  EXPECT_EQ(space.last()["refusals"]["reads"], most + 5);
}

}  // namespace
}  // namespace lanekeep::test
