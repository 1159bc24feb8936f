#include "vmctl/record/output_log.hpp"

#include "tests/support/workspace.hpp"

namespace lanekeep::test {
namespace {

TEST(OutputLog, KeepsTheStartAndTheEndAndNoSecretAtAnyCut) {
  const Workspace space;
  const std::string secret = "made-up-secret-QWERTY";
  auto log = must(
      record::OutputLog::open(space.root() + "/log", {.values = {secret}}, {.start = 1000, .end = 1000}));
  log.add(1, "first\n");
  std::string text;
  for (int i = 0; i < 100'000; ++i) text += concat(secret, ' ', i, '\n');
  for (std::size_t at = 0; at < text.size(); at += 997) log.add(1, std::string_view(text).substr(at, 997));
  must(log.finish());

  const auto stored = space.read("../log");
  EXPECT_LT(stored.size(), 4000U);
  EXPECT_THAT(stored,
              AllOf(StartsWith("first\n"), HasSubstr("is left out here"), ::testing::EndsWith(" 99999\n")));
  EXPECT_THAT(stored, Not(AnyOf(HasSubstr("made"), HasSubstr("TY"))));
}

TEST(OutputLog, AFullDiskIsReported) {
  auto log = must(record::OutputLog::open("/dev/full", {}, {}));
  log.add(1, "text\n");
  EXPECT_THAT(error_of(log.finish()), HasSubstr("No space left"));
}

}  // namespace
}  // namespace lanekeep::test
