// Blobs: through libgit2, or through git for SHA-256, for large ones and wherever libgit2 fails.
#pragma once

#include <map>

#include "evidence/git/checkout.hpp"
#include "evidence/git/libgit2.hpp"

namespace lanekeep::evidence {

inline constexpr std::size_t kLargestInMemory = std::size_t{16} << 20;

// A lane can rewrite an object, so what is read is checked against its id.
class Blobs {
 public:
  // For one of at most kLargestInMemory bytes.
  Result<std::string> read(const Checkout& checkout, std::string_view id);
  // For any, in constant memory. On failure `sink` may have had part of it.
  static Result<> stream(const Checkout& checkout, std::string_view id, std::uint64_t size, const Sink& sink);

 private:
  std::map<std::string, ObjectStore> stores_;
};

}  // namespace lanekeep::evidence
