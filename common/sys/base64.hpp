// Written out because OpenSSL's decoder would take a third of a large check's time, and the guest's tools do
// not link it.
#pragma once

#include <string>
#include <string_view>

namespace lanekeep {

inline constexpr std::string_view kBase64Digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

std::string to_base64(std::string_view bytes);

// Padding is optional. Empty when `text` is not base64.
std::string from_base64(std::string_view text);

// For padded text that has a checksum of its own: a stray character decodes as something.
std::string from_base64_unchecked(std::string_view text);

}  // namespace lanekeep
