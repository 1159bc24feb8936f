#include "lane/record/output_log.hpp"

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

TEST(OutputLog, IsWholeOrSaysThatItIsNotAndAlwaysHasTheEnd) {
  const Workspace space;
  for (const std::size_t size : {0, 900, 130'000, 140'000, 260'000, 270'000, 400'000, 700'000}) {
    const auto path = concat(space.root(), "/log", size);
    auto log = must(record::OutputLog::open(path, {}, {.start = 1000, .end = 1000}));
    std::string text;
    while (text.size() < size) text += concat("line ", text.size(), '\n');
    for (std::size_t at = 0; at < text.size(); at += 997) log.add(1, std::string_view(text).substr(at, 997));
    must(log.finish());

    const auto stored = space.read(path);
    EXPECT_TRUE(stored.ends_with(text.substr(text.size() - std::min<std::size_t>(text.size(), 1000))))
        << size;
    EXPECT_NE(stored == text, contains(stored, "is left out here")) << size;
    EXPECT_LT(stored.size(), 300'000U) << size;
  }
}

TEST(OutputLog, AFullDiskIsReported) {
  auto log = must(record::OutputLog::open("/dev/full", {}, {}));
  log.add(1, "text\n");
  EXPECT_THAT(error_of(log.finish()), HasSubstr("No space left"));
}

}  // namespace
}  // namespace lanekeep::test
