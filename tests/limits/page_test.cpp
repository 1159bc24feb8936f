#include "tests/limits/page.hpp"

namespace lanekeep::test {
namespace {

// The value of `std::size_t{64} << 10`, `10'000`, `120s` or `std::chrono::minutes(2)`.
std::uint64_t value_written(std::string expression) {
  std::erase(expression, '\'');
  const auto shift = expression.find("<<");
  const auto base = expression.substr(0, shift);
  const auto number = std::stoull(base.substr(base.find_first_of("({") + 1));
  if (shift != std::string::npos) return number << std::stoi(expression.substr(shift + 2));
  return contains(base, "minutes") ? 60 * number : number;
}

TEST(LimitsPage, EveryFigureIsTheOneInTheCode) {
  const auto limits = documented_limits();
  EXPECT_GT(limits.size(), 60U);
  for (const auto& [figure, as_written, place, constant] : limits) {
    // A field in an initialiser, or else a definition, which has a type before it.
    const auto name = constant.starts_with('.') ? "kHomeLimits.*[{ ]\\" + constant
                                                : "(_t|int|auto|double|seconds) " + constant;
    const auto found = must(capture(
        {.argv = {"grep", "-rhoP", "--include=*.[ch]pp",
                  name + R"( = \K(std::[\w:]+[({]\d+[)}]|\d[\ds']*)( << \d+)?)", source_path(place)}}));
    const auto definitions = split(found.out, '\n');
    EXPECT_EQ(definitions.size(), 1U) << constant << " in " << place << found.err;
    for (const auto& definition : definitions) EXPECT_EQ(value_written(definition), figure) << constant;
  }
}

}  // namespace
}  // namespace lanekeep::test
