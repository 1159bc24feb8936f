// libgit2 can write these too, but only from memory, and only with SHA-1 ids.
#define ZLIB_CONST
#include <zlib.h>

#include <array>

#include "evidence/patch/patch.hpp"

namespace lanekeep::evidence {
namespace {

constexpr std::size_t kBytesALine = 52;

// A letter for the line's length, then five characters for every four bytes.
std::string base85_lines(std::string_view bytes) {
  constexpr std::string_view kDigits =
      "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
  std::string text;
  for (std::size_t start = 0; start < bytes.size(); start += kBytesALine) {
    const auto line = bytes.substr(start, kBytesALine);
    text += kDigits[9 + line.size()];
    for (std::size_t at = 0; at < line.size(); at += 4) {
      std::uint32_t group = 0;
      for (auto i = at; i < at + 4; ++i) group = group << 8 | (i < line.size() ? line[i] & 0xFF : 0);
      std::array<char, 5> digits;
      for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit, group /= 85)
        *digit = kDigits[group % 85];
      text.append(digits.data(), digits.size());
    }
    text += '\n';
  }
  return text;
}

}  // namespace

Result<> write_literal(const PatchSide& side, const Sink& sink) {
  z_stream stream{};
  if (deflateInit(&stream, Z_BEST_SPEED) != Z_OK) return fail("cannot start to compress ", side.path);
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, ::deflateEnd);
  std::array<char, kBytesALine * 1024> buffer;
  std::size_t filled = 0;
  const auto compress = [&](std::string_view piece, int flush) -> Result<> {
    stream.next_in = reinterpret_cast<const Bytef*>(piece.data());
    stream.avail_in = static_cast<uInt>(piece.size());
    for (;;) {
      stream.next_out = reinterpret_cast<Bytef*>(buffer.data() + filled);
      stream.avail_out = static_cast<uInt>(buffer.size() - filled);
      ::deflate(&stream, flush);
      filled = buffer.size() - stream.avail_out;
      if (stream.avail_out > 0) return {};
      TRY(sink(base85_lines({buffer.data(), std::exchange(filled, 0)})));
    }
  };
  TRY(sink(concat("literal ", side.size, '\n')));
  if (side.mode != 0) TRY(side.read([&](std::string_view piece) { return compress(piece, Z_NO_FLUSH); }));
  TRY(compress({}, Z_FINISH));
  return sink(base85_lines({buffer.data(), filled}) + "\n");
}

}  // namespace lanekeep::evidence
