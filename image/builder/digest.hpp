// Digests as images and lock files spell them: "sha256:" and 64 hex digits.
#pragma once

#include "common/host/digest.hpp"

namespace lanekeep::image {

inline constexpr std::string_view kDigestPrefix = "sha256:";

inline std::string digest_of(std::string_view bytes) { return concat(kDigestPrefix, sha256_of(bytes)); }

inline Result<std::string> digest_of_file(const std::string& path) {
  return concat(kDigestPrefix, TRY(sha256_of_file(path)));
}

inline bool is_digest(std::string_view text) {
  return text.starts_with(kDigestPrefix) && text.size() == kDigestPrefix.size() + 64 &&
         text.find_first_not_of("0123456789abcdef", kDigestPrefix.size()) == std::string_view::npos;
}

// The first twelve digits, for names and messages.
inline std::string short_digest(std::string_view digest) {
  return std::string(digest.substr(std::min(digest.size(), kDigestPrefix.size()), 12));
}

}  // namespace lanekeep::image
