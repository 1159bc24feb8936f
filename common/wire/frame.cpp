#include "common/wire/frame.hpp"

namespace lanekeep::wire {
namespace {

void append_word(std::string& to, std::size_t word) {
  for (int shift = 24; shift >= 0; shift -= 8) to += static_cast<char>(word >> shift);
}

std::uint32_t word_at(std::string_view bytes, std::size_t at) {
  std::uint32_t word = 0;
  for (const char byte : bytes.substr(at, 4)) word = word << 8 | static_cast<unsigned char>(byte);
  return word;
}

}  // namespace

void append_frame(std::string& to, const Frame& frame) {
  to += static_cast<char>(frame.type);
  append_word(to, frame.number);
  append_word(to, frame.payload.size());
  to += frame.payload;
}

Result<std::optional<Frame>> take_frame(std::string_view& bytes) {
  if (bytes.size() < kFrameHeader) return std::nullopt;
  const auto type = static_cast<FrameType>(bytes[0]);
  const std::size_t length = word_at(bytes, 5);
  if (type < FrameType::kData || type > kLastFrameType) {
    return fail("the lane's channel carried something that is not a frame");
  }
  if (length > kLongestPayload)
    return fail("the lane's channel carried a frame of more than ", kLongestPayload >> 20, " MiB");
  if (bytes.size() < kFrameHeader + length) return std::nullopt;
  const Frame frame{type, word_at(bytes, 1), bytes.substr(kFrameHeader, length)};
  bytes.remove_prefix(kFrameHeader + length);
  return frame;
}

}  // namespace lanekeep::wire
