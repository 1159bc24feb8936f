// Finds credentials by their shape, in one pass over a text or a stream, with nothing to compile first.
//
// common/secrets/ recognises credentials, by their shape or their file's name. It trusts no input. It
// catches accidents, and not a key that was disguised on purpose.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "common/secrets/shapes.hpp"

namespace lanekeep::secrets {

// Offsets count from the start of the stream.
struct Span {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::string_view name;
};

// The part of a stream that is still in memory.
struct Window {
  std::string_view bytes;
  std::uint64_t base = 0;  // The offset of bytes[0].
  bool last = true;        // Nothing more will come.

  [[nodiscard]] std::uint64_t end() const { return base + bytes.size(); }
};

// A window must start this far before the first byte that is undecided, unless the stream starts later.
inline constexpr std::size_t kLookBehind = 128;

// Marks, with anything but 0, the three-byte beginnings that are worth a look. Letter case is ignored.
using TrigramTable = std::array<std::uint8_t, 4096>;

// `bytes` holds the first in its lowest bits; a fourth is ignored.
constexpr std::size_t trigram_slot(std::uint32_t bytes) { return ((bytes | 0x202020U) * 0x3779B100U) >> 20; }
constexpr std::size_t trigram_slot(const char* at) {
  const auto byte = [&](int i) { return std::uint32_t{static_cast<unsigned char>(at[i])} << (8 * i); };
  return trigram_slot(byte(0) | byte(1) | byte(2));
}

// The first place from `at` on that the table marks, or where fewer than three bytes are left.
std::size_t next_trigram(const TrigramTable& table, std::string_view text, std::size_t at);

class ShapeScanner {
 public:
  // Adds what it finds past the previous call, and returns the first offset that more bytes could still
  // turn into a credential. One that runs on is continued by a later span, which starts where it ended.
  std::uint64_t scan(const Window& window, std::vector<Span>& spans);

 private:
  bool continue_open(const Window& window, std::vector<Span>& spans);

  std::uint64_t position_ = 0;
  const Shape* open_ = nullptr;  // The credential that `position_` is inside of.
};

}  // namespace lanekeep::secrets
