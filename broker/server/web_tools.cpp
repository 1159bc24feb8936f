#include "broker/server/web_tools.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "broker/destination.hpp"
#include "common/git/wildcard.hpp"
#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"

namespace lanekeep::broker {
namespace {

using git::fits_any;

constexpr std::size_t kDeepestRequest = 256;
constexpr std::size_t kMostRequestKeys = 1024;

// The tables are wildcards, separated by spaces. Keys are in the form that `folded_key` gives.

// Where the makers take a conversation. They have other endpoints that search, run stored agents or send to a
// webhook, and they add more.
constexpr std::string_view kConversationPaths =
    "*/messages */messages/count_tokens */messages/batches */responses */responses/compact "
    "*/responses/input_tokens */completions */embeddings */memories/trace_summarize "
    "*:generateContent *:streamGenerateContent *:countTokens *:embedContent *:batchEmbedContents";
// Google's API takes any field of a request from the query as well.
constexpr std::string_view kHarmlessParameters =
    "alt beta key api-version client_version limit after after_id before_id pageSize pageToken";

// The tools that the client carries out, and the searches among those.
constexpr std::string_view kClientTools =
    "function custom namespace local_shell shell apply_patch computer computer_use_preview tool_search "
    "bash_2* text_editor_2* computer_2* memory_2* tool_search_tool_*";
// Google's tools have no type: a key says what each is.
constexpr std::string_view kGoogleClientTools = "functiondeclarations computeruse";
// Refused wherever they are, as in `tool_choice`. A record of an earlier call has a type of its own.
constexpr std::string_view kWebToolTypes =
    "web_search web_search_2* web_search_preview* web_fetch web_fetch_2* mcp mcp_toolset";

// Each switches on a search or a connection, or names something stored at the server, which could hold one.
constexpr std::string_view kServerSideKeys =
    "mcpserver* connector* websearch* searchparameters enablesearch plugins datasources googlesearch* "
    "urlcontext googlemaps enterprisewebsearch retrieval webhook* cachedcontent inputfileid inputconfig "
    "assistantid agentid";
constexpr std::string_view kAddressKeys = "*url *urls *uri *uris";
// What an earlier search found comes back as history, and is not fetched again.
constexpr std::string_view kRecordedFinds = "web_search_result web_fetch_result";

// The client's own data, which the server only shows to the model: it may hold any key.
struct ClientData {
  std::string_view within;  // The key of the object that has it. The request's own is "/".
  std::string_view keys;
};
constexpr auto kClientData = std::to_array<ClientData>({
    {"/ params", "metadata clientmetadata"},
    {"tools function functions functiondeclarations",
     "inputschema inputexamples outputschema parameters parametersjsonschema responsejsonschema"},
    {"functiondeclarations functionresponse", "response"},
    {"functioncall", "args"},
    {"format outputformat jsonschema", "schema"},
    {"generationconfig", "responseschema responsejsonschema"},
    {"content", "input citations annotations"},
    {"input", "arguments action"},
});

std::string excerpt(std::string_view text) { return concat('"', printable(text.substr(0, 60)), '"'); }

// Servers differ in which spellings they take for one key, so all are one here.
std::string folded_key(std::string_view key) {
  auto folded = to_lower(key);
  std::erase_if(folded, [](char c) { return c == '_' || c == '-' || c == ' '; });
  return folded;
}

// Such a model searches without being given a tool.
bool names_a_search(std::string_view name) {
  auto words = to_lower(name);
  std::ranges::replace_if(
      words, [](char c) { return c < 'a' || c > 'z'; }, ' ');
  return fits_any("*.search.* *.online.* *.sonar.* *.deep.research.*",
                  concat('.', join(split(words, ' '), "."), '.'));
}

// Judges the body as it is parsed, so that no body costs more memory than its own size.
class RequestScreen {
 public:
  Result<> verdict;

  bool null() { return inside_object(); }
  bool boolean(bool /*value*/) { return value(); }
  bool number_integer(std::int64_t /*value*/) { return value(); }
  bool number_unsigned(std::uint64_t /*value*/) { return value(); }
  bool number_float(double /*value*/, const std::string& /*text*/) { return value(); }
  bool binary(Json::binary_t& /*value*/) { return value(); }
  bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const std::exception& /*error*/) {
    return refuse("a body that is not JSON");
  }
  bool start_array(std::size_t /*size*/) { return inside_object() && descend(); }
  bool end_array() {
    --depth_;
    return true;
  }

  bool string(std::string& text) {
    if (!value()) return false;
    if (in_client_data()) return true;
    auto& object = objects_.back();
    const auto& key = object.key;
    if (key == "type") {
      object.type = text.substr(0, 100);
      if (fits_any(kWebToolTypes, to_lower(object.type))) return refuse("the tool ", excerpt(text));
    }
    if ((key == "model" || key == "models") && (text.size() > 1000 || names_a_search(text)))
      return refuse("the search model ", excerpt(text));
    const bool is_address =
        fits_any(kAddressKeys, key) ? !text.empty() : key == "filedata" && contains(text, ":");
    if (!is_address || text.starts_with("data:")) return true;
    if (key != "url" || object.within != "content") return refuse("a URL to fetch, in ", excerpt(key));
    object.has_url = true;  // Its type may still be to come.
    return true;
  }

  bool start_object(std::size_t /*size*/) {
    if (!descend()) return false;
    if (in_client_data()) {
      ++objects_in_client_data_;
      return true;
    }
    const auto within = objects_.empty() ? "/" : objects_.back().key;
    if (fits_any(kServerSideKeys, within)) return refuse("the field ", excerpt(within));
    if (within == "prompt") return refuse("a stored prompt, which can bring tools of its own");
    objects_.push_back({.within = within});
    return true;
  }

  bool key(std::string& written) {
    if (objects_in_client_data_ > 0) return true;
    // Some parsers take the Kelvin sign for a k, or end a key at a NUL.
    if (written.size() > 256 ||
        std::ranges::any_of(written, [](unsigned char c) { return c < ' ' || c > '~'; }))
      return refuse("the unreadable key ", excerpt(written));
    auto& object = objects_.back();
    object.key = folded_key(written);
    if (!object.keys.insert(object.key).second) return refuse("the key ", excerpt(written), " twice");
    if (object.keys.size() > kMostRequestKeys) return refuse("an object of over ", kMostRequestKeys, " keys");
    if (object.key == "/") return refuse("the unreadable key ", excerpt(written));
    object.at_client_data = std::ranges::any_of(kClientData, [&](const ClientData& data) {
      return fits_any(data.within, object.within) && fits_any(data.keys, object.key);
    });
    return true;
  }

  bool end_object() {
    --depth_;
    if (objects_in_client_data_ > 0) {
      --objects_in_client_data_;
      return true;
    }
    const auto object = std::move(objects_.back());
    objects_.pop_back();
    if (object.has_url && !fits_any(kRecordedFinds, object.type)) return refuse("a URL to fetch");
    // OpenAI's shell runs on its servers, with a network, unless it is told otherwise.
    if (object.within == "environment" && object.type != "local")
      return refuse("a tool that runs at the server");
    return object.within != "tools" || check_tool(object);
  }

 private:
  struct Object {
    std::string within;  // The key that it is the value of, or an item of.
    std::string key;     // The one whose value is being read.
    std::set<std::string> keys;
    std::string type;
    bool at_client_data = false;
    bool has_url = false;
  };

  template <typename... Parts>
  bool refuse(const Parts&... parts) {
    verdict = fail(parts...);
    return false;
  }

  [[nodiscard]] bool in_client_data() const { return !objects_.empty() && objects_.back().at_client_data; }
  bool inside_object() { return !objects_.empty() || refuse("a body that is not a JSON object"); }
  bool descend() {
    return ++depth_ <= kDeepestRequest || refuse("over ", kDeepestRequest, " levels of nesting");
  }

  // Any value but null, an array or an object.
  bool value() {
    if (!inside_object()) return false;
    if (in_client_data()) return true;
    const auto& key = objects_.back().key;
    if (key == "tools") return refuse("a tool that is given by name alone");
    return !fits_any(kServerSideKeys, key) || refuse("the field ", excerpt(key));
  }

  bool check_tool(const Object& tool) {
    const auto is_googles = [](const std::string& key) { return fits_any(kGoogleClientTools, key); };
    const bool is_typed = !tool.type.empty();
    if (is_typed && !fits_any(kClientTools, tool.type)) return refuse("the tool ", excerpt(tool.type));
    if (is_typed && tool.type == "shell" && !tool.keys.contains("environment"))
      return refuse("a shell that is not said to be local");
    const bool is_described = is_typed || (tool.keys.contains("name") && tool.keys.contains("inputschema"));
    if (is_described && std::ranges::none_of(tool.keys, is_googles)) return true;
    const auto other = std::ranges::find_if_not(tool.keys, is_googles);
    return other == tool.keys.end() || refuse("a tool with ", excerpt(*other));
  }

  std::vector<Object> objects_;
  std::size_t depth_ = 0;
  std::size_t objects_in_client_data_ = 0;
};

// JavaScript writes half a surrogate pair where it cuts a text, and the parser would refuse that. Another
// character that is not ASCII is judged the same.
std::string without_surrogates(std::string_view body) {
  std::string text(body);
  for (auto at = text.find("\\u"); at != std::string::npos && at + 2 < text.size();
       at = text.find("\\u", at + 2)) {
    if (text[at + 2] == 'd' || text[at + 2] == 'D') text[at + 2] = 'c';
  }
  return text;
}

}  // namespace

Result<> screen_head(const Head& request, Screening screening) {
  for (const auto& coding : request.items("content-encoding")) {
    if (coding != "identity") return fail("a compressed body");
  }
  for (const auto& field : request.fields) {
    if (contains(to_lower(field.name), "method")) return fail("the header ", excerpt(field.name));
  }
  const auto mark = std::min(request.target.find('?'), request.target.size());
  const auto path = request.target.substr(0, mark);
  if (names_a_search(percent_decode(percent_decode(path)))) return fail("a search, at ", excerpt(path));
  if (screening != Screening::kMakersApi) return {};

  const bool is_plain = path.find_first_of("%;#\\") == std::string::npos;
  if (request.method != "GET" && request.method != "HEAD" &&
      !(is_plain && fits_any(kConversationPaths, path)))
    return fail("an endpoint that is not a conversation's, ", excerpt(path));
  auto query = request.target.substr(std::min(mark + 1, request.target.size()));
  std::ranges::replace(query, ';', '&');
  for (const auto& parameter : split(query, '&')) {
    const auto name = parameter.substr(0, parameter.find('='));
    if (!fits_any(kHarmlessParameters, name)) return fail("the parameter ", excerpt(name));
  }
  return {};
}

Result<> screen_body(std::string_view body) {
  if (body.empty()) return {};
  // The parser would take it for the end.
  if (contains(body, {"\0", 1})) return fail("a body that is not JSON");
  RequestScreen screen;
  Json::sax_parse(without_surrogates(body), &screen);
  return screen.verdict;
}

}  // namespace lanekeep::broker
