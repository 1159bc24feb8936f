// Git's object ids, as raw bytes.
#pragma once

// The EVP interface loads a configuration and providers on first use, which costs more than a short run.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace lanekeep::evidence {

// The values are the lengths of the ids.
enum class HashKind : std::uint8_t { kSha1 = 20, kSha256 = 32 };

inline std::size_t id_length(HashKind kind) { return static_cast<std::size_t>(kind); }
inline HashKind kind_of_id(std::string_view id) {
  return id.size() == 32 ? HashKind::kSha256 : HashKind::kSha1;
}

class Hasher {
 public:
  explicit Hasher(HashKind kind);
  // For an object of `size` bytes: "blob" or "tree".
  Hasher(HashKind kind, std::string_view type, std::uint64_t size);

  void add(std::string_view bytes);
  std::string finish();

 private:
  HashKind kind_;
  SHA_CTX sha1_;
  SHA256_CTX sha256_;
};

std::string object_id(HashKind kind, std::string_view type, std::string_view bytes);
std::string raw_sha256(std::string_view bytes);

}  // namespace lanekeep::evidence
