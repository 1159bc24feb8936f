// Runs each fuzz target without libFuzzer, on its seeds and on tests/fuzz/corpus/NAME/.
#include "tests/fuzz/support/target.hpp"
#include "tests/support/workspace.hpp"

namespace lanekeep::test {
namespace {

Strings target_names() {
  Strings names;
  for (const auto& [name, target] : fuzz::targets()) names.push_back(name);
  return names;
}

using Replay = ::testing::TestWithParam<std::string>;
INSTANTIATE_TEST_SUITE_P(, Replay, ::testing::ValuesIn(target_names()),
                         [](const auto& name) { return name.param; });

TEST_P(Replay, PropertiesHoldForTheCorpusWholeAndCutShort) {
  const auto& target = fuzz::targets().at(GetParam());
  auto inputs = target.seeds();
  ASSERT_THAT(inputs, Not(IsEmpty()));
  const auto folder = source_path("tests/fuzz/corpus/" + GetParam());
  for (const auto& name : list_folder(folder).value_or(Strings{})) {
    inputs.push_back(must(read_file(concat(folder, '/', name))));
  }
  for (const auto& input : inputs) {
    for (const std::size_t quarters : {4, 3, 2, 1}) {
      // A copy with no room to spare, so that ASan sees a read past its end.
      const std::vector<char> bytes(input.data(), input.data() + input.size() * quarters / 4);
      const std::string_view cut(bytes.data(), bytes.size());
      EXPECT_NO_THROW(target.check(cut)) << printable(cut.substr(0, 400));
    }
  }
}

TEST(Corpus, EachFolderBelongsToATarget) {
  EXPECT_THAT(must(list_folder(source_path("tests/fuzz/corpus"))), ::testing::IsSubsetOf(target_names()));
}

}  // namespace
}  // namespace lanekeep::test
