#include "common/wire/words.hpp"

#include "common/sys/descriptor_passing.hpp"

namespace lanekeep::wire {
namespace {

// A message, and each word in it, is a big-endian length and then that many bytes.
constexpr std::size_t kWordLengthSize = 4;

void append_counted(std::string& to, std::string_view bytes) {
  for (int shift = 24; shift >= 0; shift -= 8) to += static_cast<char>(bytes.size() >> shift);
  to += bytes;
}

std::size_t counted_length(std::string_view bytes) {
  std::size_t length = 0;
  for (const unsigned char byte : bytes.substr(0, kWordLengthSize)) length = length << 8 | byte;
  return length;
}

}  // namespace

std::string encode_words(const Strings& words) {
  std::string body;
  for (const auto& word : words) append_counted(body, word);
  std::string message;
  append_counted(message, body);
  return message;
}

Result<std::optional<Strings>> take_words(std::string& buffer, std::size_t limit) {
  if (buffer.size() < kWordLengthSize) return std::nullopt;
  const auto length = counted_length(buffer);
  if (length > limit) return fail("the message is longer than ", limit, " bytes");
  if (buffer.size() < kWordLengthSize + length) return std::nullopt;
  Strings words;
  for (auto rest = std::string_view(buffer).substr(kWordLengthSize, length); !rest.empty();) {
    const auto end = kWordLengthSize + counted_length(rest);
    if (end > rest.size()) return fail("the message is malformed");
    words.emplace_back(rest.substr(kWordLengthSize, end - kWordLengthSize));
    rest.remove_prefix(end);
  }
  if (words.empty()) return fail("the message is empty");
  buffer.erase(0, kWordLengthSize + length);
  return words;
}

Result<> send_words(int socket, const Strings& words, std::span<const int> descriptors) {
  return send_with_descriptors(socket, encode_words(words), descriptors);
}

Result<Words> receive_words(int socket) {
  Words message;
  std::string buffer;
  while (true) {
    if (auto words = TRY(take_words(buffer))) {
      message.words = std::move(*words);
      return message;
    }
    const auto had = buffer.size();
    buffer.resize(kWordLengthSize + (had < kWordLengthSize ? 0 : counted_length(buffer)));
    const auto count = receive_with_descriptors(socket, std::span(buffer).subspan(had), message.descriptors);
    if (count == 0) return fail("the other side has gone");
    if (count < 0 && errno != EINTR) return fail_errno("cannot read a message");
    buffer.resize(had + std::max<ssize_t>(count, 0));
  }
}

}  // namespace lanekeep::wire
