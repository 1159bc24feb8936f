#include "broker/server/usage.hpp"

#include <random>

#include "tests/support/workspace.hpp"

namespace lanekeep::test {
namespace {

using broker::Usage;

struct Reply {
  const char* text;
  Usage usage;
};

constexpr auto kReplies = std::to_array<Reply>({
    {R"(data: {"type":"message_start","message":{"usage":{"input_tokens":12,"cache_creation_input_tokens":30,
     "cache_read_input_tokens":400,"cache_creation":{"ephemeral_5m_input_tokens":30},"output_tokens":1}}}
     data: {"delta":{"text":"say \"usage\":{\"output_tokens\":9000} or \"usage"}}
     data: {"type":"message_delta","usage":{"output_tokens":57}})",
     {12, 57, 400, 30}},
    {R"({"content":[{"text":"usage"}],"usage":{"input_tokens":5,"output_tokens":6}})", {5, 6}},
    {R"({"content":[{"input":{"usage":{"input_tokens_details":{"cached_tokens":5}}}}],"usage":{"input_tokens":5}})",
     {5}},
    {R"(data: {"type":"response.created","response":{"usage":null}}
     data: {"response":{"usage":{"input_tokens":100,"input_tokens_details":{"cached_tokens":64},"output_tokens":7,
     "output_tokens_details":{"reasoning_tokens":3},"total_tokens":107}}})",
     {36, 7, 64}},
    {R"({"usage": {"prompt_tokens": 9, "completion_tokens": 2, "prompt_tokens_details": {"cached_tokens": 4}}})",
     {5, 2, 4}},
    {R"([{"usageMetadata": {"promptTokenCount": 50}}, {"usageMetadata" :
     {"promptTokenCount": 50, "cachedContentTokenCount": 20, "candidatesTokenCount": 8, "thoughtsTokenCount": 3}}])",
     {30, 11, 20}},
});

TEST(Usage, IsReadInEachDialectHoweverTheReplyIsCut) {
  std::mt19937 random(20270101);
  for (const auto& [text, usage] : kReplies) {
    for (std::size_t longest = 1; longest < 300; ++longest) {
      broker::UsageReader reader;
      for (std::string_view rest = text; !rest.empty();) {
        const auto piece = rest.substr(0, random() % longest + 1);
        reader.feed(piece);
        rest.remove_prefix(piece.size());
      }
      ASSERT_TRUE(reader.result(1000) == usage) << longest << ": " << text;
    }
  }
}

TEST(Usage, AReplyWithoutFiguresIsNotFree) {
  for (const auto& text :
       {std::string(400, 'x'), R"({"usage":{"input_tokens":-5,"output_tokens":"9"}})" + std::string(351, ' '),
        R"({"usage":)" + std::string(391, '{')}) {
    broker::UsageReader reader;
    reader.feed(text);
    EXPECT_TRUE(reader.result(1000) == (Usage{.input = 250, .output = 100, .is_estimate = true})) << text;
  }
}

TEST(Usage, OnlyARequestThatOffersToolsIsATurn) {
  EXPECT_TRUE(broker::offers_tools(R"({"messages":[{"a":[1]}],"tools":[{"name":"x"}],"z":1})"));
  for (const auto* body :
       {R"({"tools":[],"messages":[{"a":1}]})", R"({"messages":[{"tools":[{"name":"x"}]}]})",
        R"({"tools":null})", R"({"tools":[{)", ""})
    EXPECT_FALSE(broker::offers_tools(body)) << body;
}

}  // namespace
}  // namespace lanekeep::test
