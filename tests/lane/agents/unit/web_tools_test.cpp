// What the broker makes of a request to a model's API.
#include "broker/server/web_tools.hpp"

#include "tests/support/workspace.hpp"

namespace lanekeep::test {
namespace {

using broker::Screening;

TEST(ModelRequest, EveryWayToTheWebIsRefused) {
  const auto cases = std::to_array<std::pair<const char*, const char*>>({
      // Anthropic
      {R"({"tools": [{"type": "web_search_20250305", "name": "web_search"}]})", "web_search_20250305"},
      {R"({"tools": [{"name": "a", "input_schema": {}, "type": "web_fetch_20250910"}]})", "web_fetch"},
      {R"({"tools": [{"type": "not_invented_yet", "name": "a", "input_schema": {}}]})", "not_invented_yet"},
      {R"({"mcp_servers": [{"name": "a"}]})", "mcpservers"},
      {R"({"messages": [{"content": [{"type": "image", "source": {"url": "https://a.test"}}]}]})", "URL"},
      {R"({"messages": [{"content": [{"content": [{"source": {"url": "//a.test"}}]}]}]})", "URL"},
      {R"({"requests": [{"params": {"tools": [{"type": "code_execution_20250825"}]}}]})", "code_execution"},
      // OpenAI
      {R"({"tools": [{"type": "web_search", "external_web_access": false}]})", "web_search"},
      {R"({"tools": [{"type": "mcp", "connector_id": "a"}]})", "mcp"},
      {R"({"input": [{"type": "additional_tools", "tools": [{"type": "namespace", "tools": [{"type": "x"}]}]}]})",
       "\"x\""},
      {R"({"tools": [{"type": "shell", "environment": {"type": "container_auto"}}]})", "at the server"},
      {R"({"tools": [{"type": "shell"}]})", "not said to be local"},
      {R"({"tool_choice": {"type": "web_search_preview"}})", "web_search_preview"},
      {R"({"web_search_options": {}})", "websearchoptions"},
      {R"({"model": "gpt-4o-search-preview"})", "search model"},
      {R"({"model": "o3-deep-research"})", "search model"},
      {R"({"model": "maker/model:online"})", "search model"},
      {R"({"prompt": {"id": "pmpt_1"}})", "stored prompt"},
      {R"({"input_file_id": "file-1"})", "inputfileid"},
      {R"({"input": [{"content": [{"type": "input_file", "file_url": "https://a.test"}]}]})", "URL"},
      {R"({"input": [{"content": [{"type": "web_search_result", "image_url": "https://a.test"}]}]})", "URL"},
      {R"({"messages": [{"content": [{"image_url": {"type": "web_search_result", "url": "https://a.test"}}]}]})",
       "URL"},
      {R"({"messages": [{"content": [{"url": "https://a.test", "type": "image"}]}]})", "URL"},
      {R"({"messages": [{"content": [{"file": {"file_data": "https://a.test"}}]}]})", "URL"},
      // Google
      {R"({"tools": [{"urlContext": {}}]})", "urlcontext"},
      {R"({"tools": {"google_search": {}}})", "googlesearch"},
      {R"({"tools": [{"functionDeclarations": [], "notInventedYet": {}}]})", "notinventedyet"},
      {R"({"tools": [{"name": "a", "notInventedYet": {}}]})", "a tool with"},
      {R"({"contents": [{"parts": [{"file_data": {"file_uri": "https://a.test"}}]}]})", "URL"},
      {R"({"contents": [{"parts": [{"functionResponse": {"parts": [{"fileData": {"fileUri": "a"}}]}}]}]})",
       "URL"},
      {R"({"cachedContent": "cachedContents/1"})", "cachedcontent"},
      // Spellings, and what cannot be read
      {R"({"TOOLS": [{"Type": "Web_Search"}]})", "Web_Search"},
      {R"({"t\u006fols": [{"type": "web\u005fsearch"}]})", "web_search"},
      {R"({"tools": [{"type": "x", "type": "function"}]})", "twice"},
      {R"({"tools": [], "Tools": []})", "twice"},
      {R"({"tool\u017f": []})", "unreadable key"},
      {R"({"tools\u0000": []})", "unreadable key"},
      {R"({"tools": ["web_search"]})", "by name alone"},
      {R"({"metadata": {"a": {}}, "tools": [{"type": "x"}]})", "\"x\""},
      {R"({"parameters": {"enable_search": true}})", "enablesearch"},
      {R"({} {"tools": []})", "not JSON"},
      {R"({"a": 1 /* */})", "not JSON"},
      {R"([{}])", "not a JSON object"},
      {"--boundary", "not JSON"},
  });
  for (const auto& [body, why] : cases)
    EXPECT_THAT(error_of(broker::screen_body(body)), HasSubstr(why)) << body;
  EXPECT_THAT(error_of(broker::screen_body({"{}\0{}", 5})), HasSubstr("not JSON"));
  EXPECT_THAT(error_of(broker::screen_body("{\"a\":" + std::string(100'000, '['))), HasSubstr("nesting"));
}

TEST(ModelRequest, ClientsToolsAndTalkOfTheWebPass) {
  for (
      const auto* body : {
          "",
          R"({"model": "ft:gpt-5:acme-research", "tools": [], "mcp_servers": [], "web_search_options": null})",
          R"({"messages": [{"content": "{\"tools\": [{\"type\": \"web_search\"}]} https://a.test \ud83d"}]})",
          R"({"tools": [{"name": "web_search", "input_schema": {"properties": {"url": {"type": "mcp"}, "é": {}}}},
                         {"type": "bash_20250124", "name": "bash"}]})",
          R"({"messages": [{"content": [{"type": "tool_use", "input": {"url": "https://a.test", "tools": ["a"]}}]}]})",
          R"({"messages": [{"content": [{"type": "web_search_tool_result",
                                          "content": [{"url": "https://a.test", "type": "web_search_result"}]}]}]})",
          R"({"input": [{"type": "web_search_call", "action": {"url": "https://a.test"}},
                         {"content": [{"image_url": "data:image/png;base64,AA"}, {"annotations": [{"url": "a"}]}]}]})",
          R"({"tools": [{"type": "function", "function": {"name": "a", "parameters": {"tools": 1}}},
                         {"type": "shell", "environment": {"type": "local"}}]})",
          R"({"tools": [{"function_declarations": [{"name": "web_fetch", "parameters": {"url": "a"}}]}],
               "contents": [{"parts": [{"functionCall": {"args": {"url": "https://a.test"}}},
                                       {"functionResponse": {"response": {"googleSearch": {}}}}]}]})",
      }) {
    EXPECT_EQ(error_of(broker::screen_body(body)), "(no error)") << body;
  }
}

TEST(ModelRequest, MakersApiTakesOnlyConversations) {
  const auto passes = [](const char* target, Screening screening, std::vector<broker::Field> fields = {}) {
    return broker::screen_head({.method = "POST", .target = target, .fields = std::move(fields)}, screening)
        .has_value();
  };
  for (const auto* target :
       {"/v1/messages?beta=true", "/gateway/v1/chat/completions", "/v1/responses/compact",
        "/v1beta/models/gemini-2.5-pro:streamGenerateContent?alt=sse"})
    EXPECT_TRUE(passes(target, Screening::kMakersApi)) << target;
  for (const auto* target : {"/v1/batches", "/v1/files", "/v1beta/interactions", "/v1/agents;/messages",
                             "/v1beta/models/m:generateContent?cachedContent=a"}) {
    EXPECT_FALSE(passes(target, Screening::kMakersApi)) << target;
    EXPECT_TRUE(passes(target, Screening::kAnyApi)) << target;
  }
  EXPECT_FALSE(passes("/v1/alpha/%73earch", Screening::kAnyApi));
  EXPECT_FALSE(passes("/v1/messages", Screening::kAnyApi, {{"Content-Encoding", "identity, GZIP"}}));
  EXPECT_FALSE(passes("/v1/messages", Screening::kAnyApi, {{"X-HTTP-Method-Override", "GET"}}));
}

}  // namespace
}  // namespace lanekeep::test
