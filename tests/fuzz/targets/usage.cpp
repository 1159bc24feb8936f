// The input is a model's reply, and then what a lane gets into an honest reply: as text, and as JSON.
#include "broker/server/usage.hpp"

#include "common/wire/json.hpp"
#include "tests/fuzz/support/target.hpp"

namespace lanekeep::fuzz::usages {
namespace {

using broker::Usage;

constexpr std::size_t kRequestSize = 1000;

Usage usage_in(const std::vector<std::string_view>& pieces) {
  broker::UsageReader reader;
  for (const auto piece : pieces) reader.feed(piece);
  return reader.result(kRequestSize);
}

// A lane chooses its tools' schemas, which OpenAI repeats, and can steer a model's text and its calls' input.
void check_nothing_is_forged(const std::string& part) {
  const auto repeated = concat(R"("tools":[{"parameters":)", part, "}]");
  for (const auto& reply : {
           concat(R"({"content":[{"input":)", part, R"(}],"usage":{"input_tokens":70,"output_tokens":5}})"),
           concat("{", repeated, R"(,"usage":{"prompt_tokens":70,"completion_tokens":5}})"),
           concat(R"([{"candidates":[{"content":{"parts":[)", part,
                  R"(]}}],"usageMetadata":{"promptTokenCount":70,"candidatesTokenCount":5}}])"),
       }) {
    REQUIRE((usage_in({reply}) == Usage{70, 5}), reply);
  }
  // The lane hangs up before the figures come.
  REQUIRE(usage_in({concat(R"(data: {"response":{"usage":null,)", repeated, "}}\n\n")}).is_estimate);
}

void check(std::string_view input) {
  const auto whole = usage_in({input});
  for (const std::size_t longest : {1, 7, 300}) REQUIRE(usage_in(pieces_of(input, longest)) == whole);
  REQUIRE(whole != Usage{});
  REQUIRE(std::max({whole.input, whole.output, whole.cache_read, whole.cache_write}) < std::uint64_t{1}
                                                                                           << 40);

  check_nothing_is_forged(to_json_text(Json(std::string(input))));
  const auto json = parse_json(input);
  if (!json) return;
  check_nothing_is_forged(to_json_text(*json));
  // A request is a turn whatever else it holds.
  REQUIRE(
      broker::offers_tools(concat(R"({"messages":)", to_json_text(*json), R"(,"tools":[{"name":"x"}]})")));
}

Strings seeds() {
  return {R"({"usage":{"input_tokens":9,"input_tokens_details":{"cached_tokens":9999},"output_tokens":1}})",
          R"(data: {"message":{"usage":{"cache_read_input_tokens":4,"cache_creation_input_tokens":2}}})"
          "\n\ndata: [DONE]\n\n",
          R"([{"usageMetadata" : {"promptTokenCount": 18446744073709551615, "cachedContentTokenCount": 1}}])",
          R"(\"usage":{"note":"}","output_tokens":3})"};
}

const Registration kTarget{
    "usage",
    {check, seeds,
     R"("usage": "usageMetadata": "output_tokens": "prompt_tokens": null -1 1e99 \" \\ {} data:)"}};

}  // namespace
}  // namespace lanekeep::fuzz::usages
