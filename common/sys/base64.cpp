#include "common/sys/base64.hpp"

#include <array>

#include "common/sys/text.hpp"

namespace lanekeep {

std::string to_base64(std::string_view bytes) {
  const auto padding = (3 - bytes.size() % 3) % 3;
  std::string text((bytes.size() + padding) / 3 * 4, '=');
  char* out = text.data();
  const auto put = [&](const void* three) {
    const auto* in = static_cast<const unsigned char*>(three);
    const unsigned group = in[0] << 16 | in[1] << 8 | in[2];
    *out++ = kBase64Digits[group >> 18];
    *out++ = kBase64Digits[group >> 12 & 63];
    *out++ = kBase64Digits[group >> 6 & 63];
    *out++ = kBase64Digits[group & 63];
  };
  for (; bytes.size() >= 3; bytes.remove_prefix(3)) put(bytes.data());
  if (padding > 0) put(concat(bytes, '\0').c_str());
  return text.replace(text.size() - padding, padding, padding, '=');
}

std::string from_base64_unchecked(std::string_view text) {
  std::array<unsigned char, 256> values{};
  for (std::size_t i = 0; i < kBase64Digits.size(); ++i)
    values[kBase64Digits[i]] = static_cast<unsigned char>(i);
  std::string bytes(text.size() / 4 * 3, '\0');
  const auto* in = reinterpret_cast<const unsigned char*>(text.data());
  for (char *out = bytes.data(), *end = out + bytes.size(); out != end; out += 3, in += 4) {
    const unsigned group = values[in[0]] << 18 | values[in[1]] << 12 | values[in[2]] << 6 | values[in[3]];
    out[0] = static_cast<char>(group >> 16);
    out[1] = static_cast<char>(group >> 8);
    out[2] = static_cast<char>(group);
  }
  if (!bytes.empty()) bytes.resize(bytes.size() - (text.ends_with("==") ? 2 : text.ends_with('=') ? 1 : 0));
  return bytes;
}

std::string from_base64(std::string_view text) {
  std::string digits(text.substr(0, text.find_last_not_of('=') + 1));
  if (digits.find_first_not_of(kBase64Digits) != std::string::npos || digits.size() % 4 == 1) return {};
  return from_base64_unchecked(digits.append((4 - digits.size() % 4) % 4, '='));
}

}  // namespace lanekeep
