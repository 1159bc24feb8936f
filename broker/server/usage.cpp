#include "broker/server/usage.hpp"

#include <algorithm>

#include "common/wire/json.hpp"

namespace lanekeep::broker {
namespace {

constexpr std::size_t kLongestUsage = std::size_t{8} << 10;
constexpr std::uint64_t kMostTokensInAReply = std::uint64_t{1} << 32;
constexpr std::size_t kBytesForAToken = 4;
// Within a JSON string the quote would be escaped, so no text of the model's looks like this.
constexpr std::string_view kUsageKey = "\"usage";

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

// The length of the object that `text` starts with, or 0 if it has not ended.
std::size_t object_length(std::string_view text) {
  for (std::size_t at = 0, depth = 0; at < text.size(); ++at) {
    if (text[at] == '{') ++depth;
    if (text[at] == '}' && --depth == 0) return at + 1;
  }
  return 0;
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

void UsageReader::feed(std::string_view bytes) {
  size_ += bytes.size();
  unread_ += bytes;
  std::string_view rest = unread_;
  for (std::size_t at = 0; (at = rest.find(kUsageKey, 1)) != std::string_view::npos;) {
    rest.remove_prefix(at - 1);
    const auto near = rest.substr(0, kLongestUsage);
    const auto key_end = near.find('"', kUsageKey.size());
    const auto key = near.substr(1, key_end);
    const auto start =
        key_end == std::string_view::npos ? key_end : near.find_first_not_of(": \t\r\n", key_end + 1);
    const bool may_be_usage = near[0] != '\\' && (key_end == std::string_view::npos || key == R"("usage")" ||
                                                  key == R"("usageMetadata")");
    if (may_be_usage && (start == std::string_view::npos || near[start] == '{')) {
      const auto length = start == std::string_view::npos ? 0 : object_length(near.substr(start));
      if (length == 0 && near.size() < kLongestUsage)
        return void(unread_.erase(0, unread_.size() - rest.size()));
      if (length > 0) take(near.substr(start, length));
    }
    rest.remove_prefix(kUsageKey.size());
  }
  unread_.erase(0, unread_.size() - std::min(rest.size(), kUsageKey.size()));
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
