#include "evidence/git/hash.hpp"

#include "common/sys/text.hpp"

namespace lanekeep::evidence {

Hasher::Hasher(HashKind kind) : kind_(kind) {
  SHA1_Init(&sha1_);
  SHA256_Init(&sha256_);
}

Hasher::Hasher(HashKind kind, std::string_view type, std::uint64_t size) : Hasher(kind) {
  add(concat(type, ' ', size, '\0'));
}

void Hasher::add(std::string_view bytes) {
  kind_ == HashKind::kSha1 ? SHA1_Update(&sha1_, bytes.data(), bytes.size())
                           : SHA256_Update(&sha256_, bytes.data(), bytes.size());
}

std::string Hasher::finish() {
  std::string id(id_length(kind_), '\0');
  auto* data = reinterpret_cast<std::uint8_t*>(id.data());
  kind_ == HashKind::kSha1 ? SHA1_Final(data, &sha1_) : SHA256_Final(data, &sha256_);
  return id;
}

std::string object_id(HashKind kind, std::string_view type, std::string_view bytes) {
  Hasher hasher(kind, type, bytes.size());
  hasher.add(bytes);
  return hasher.finish();
}

std::string raw_sha256(std::string_view bytes) {
  Hasher hasher(HashKind::kSha256);
  hasher.add(bytes);
  return hasher.finish();
}

}  // namespace lanekeep::evidence
