// What a request to a model has cost, by its reply, in the dialects of Anthropic, OpenAI and Google.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace lanekeep::broker {

struct Usage {
  std::uint64_t input = 0;  // Without what was read from a cache, or written to one.
  std::uint64_t output = 0;
  std::uint64_t cache_read = 0;
  std::uint64_t cache_write = 0;
  bool is_estimate = false;

  bool operator==(const Usage&) const = default;
};

// Takes a reply in pieces of any size, whether it is a stream of events or one document, and keeps little of
// it.
class UsageReader {
 public:
  void feed(std::string_view bytes);
  // A reply that was broken off may not have given its figures, and must not be free for that.
  [[nodiscard]] Usage result(std::size_t request_size) const;

 private:
  void step_in_string(char byte);
  void step_between_strings(char byte);
  void take(std::string_view object);

  bool in_string_ = false;
  bool escaped_ = false;
  std::string key_;        // The start of the latest string, while only a colon or blanks have followed it.
  std::size_t depth_ = 0;  // In objects.
  std::string object_;     // The figures that are being read,
  std::size_t object_depth_ = 0;  // and the depth of their key.
  std::size_t size_ = 0;
  Usage most_;
  std::uint64_t cached_input_ = 0;  // OpenAI and Google count these in their input, and Anthropic does not.
};

// Whether a request's body offers the model any tool. A side call, as for a title, does not.
bool offers_tools(std::string_view body);

}  // namespace lanekeep::broker
