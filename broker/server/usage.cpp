#include "broker/server/usage.hpp"

#include <algorithm>

#include <utility>
#include "common/wire/json.hpp"

namespace lanekeep::broker {
namespace {

constexpr std::size_t kLongestUsage = std::size_t{8} << 10;
constexpr std::uint64_t kMostTokensInAReply = std::uint64_t{1} << 32;
constexpr std::size_t kBytesForAToken = 4;
constexpr std::size_t kLongestFieldName = 16;
// The figures belong to the reply, or to the message in an event. What lies deeper may be a tool's schema or
// its input, which a lane can choose.
constexpr std::size_t kDeepestUsage = 2;

std::uint64_t tokens_at(const Json& usage, std::initializer_list<const char*> pointers) {
  std::uint64_t sum = 0;
  for (const auto* text : pointers) {
    const Json::json_pointer pointer(text);
    if (usage.contains(pointer) && usage[pointer].is_number_unsigned())
      sum += std::min(usage[pointer].get<std::uint64_t>(), kMostTokensInAReply);
  }
  return sum;
}

// A stream repeats its running totals, though not all of them each time.
void raise_to(std::uint64_t& most, const Json& usage, std::initializer_list<const char*> pointers) {
  most = std::max(most, tokens_at(usage, pointers));
}

}  // namespace

void UsageReader::take(std::string_view object) {
  const auto usage = parse_json(object).value_or(Json());
  raise_to(most_.input, usage,
           {"/input_tokens", "/prompt_tokens", "/promptTokenCount", "/toolUsePromptTokenCount"});
  raise_to(most_.output, usage,
           {"/output_tokens", "/completion_tokens", "/candidatesTokenCount", "/thoughtsTokenCount"});
  raise_to(most_.cache_read, usage, {"/cache_read_input_tokens"});
  raise_to(most_.cache_write, usage, {"/cache_creation_input_tokens"});
  raise_to(cached_input_, usage,
           {"/input_tokens_details/cached_tokens", "/prompt_tokens_details/cached_tokens",
            "/cachedContentTokenCount"});
}

void UsageReader::step_in_string(char byte) {
  // No JSON string holds a line break, so a stray quote in a stream spoils only its own line.
  in_string_ = byte != '\n' && (byte != '"' || escaped_);
  escaped_ = byte == '\\' && !escaped_;
  if (in_string_ && key_.size() < kLongestFieldName) key_ += byte;
}

void UsageReader::step_between_strings(char byte) {
  if (contains(": \t\r\n", {&byte, 1})) return;
  in_string_ = byte == '"';
  if (byte == '{') {
    if (object_.empty() && depth_ <= kDeepestUsage && (key_ == "usage" || key_ == "usageMetadata")) {
      object_ = "{";
      object_depth_ = depth_;
    }
    ++depth_;
  } else if (byte == '}' && depth_ > 0 && --depth_ == object_depth_ && !object_.empty()) {
    take(std::exchange(object_, {}));
  }
  key_.clear();
}

void UsageReader::feed(std::string_view bytes) {
  size_ += bytes.size();
  for (const char byte : bytes) {
    if (!object_.empty() && object_.size() < kLongestUsage) object_ += byte;
    in_string_ ? step_in_string(byte) : step_between_strings(byte);
  }
}

Usage UsageReader::result(std::size_t request_size) const {
  if (most_ != Usage{})
    return {most_.input - std::min(most_.input, cached_input_), most_.output,
            most_.cache_read + cached_input_, most_.cache_write};
  return {.input = request_size / kBytesForAToken, .output = size_ / kBytesForAToken, .is_estimate = true};
}

bool offers_tools(std::string_view body) {
  bool in_tools = false, found = false;
  // Nothing is kept of what is parsed.
  const auto note = [&](int depth, Json::parse_event_t event, Json& parsed) {
    if (event == Json::parse_event_t::key && depth == 1) return in_tools = parsed == "tools";
    found = found || (in_tools && depth == 2);
    return depth < 2;
  };
  return !Json::parse(body, note, false).is_discarded() && found;
}

}  // namespace lanekeep::broker
