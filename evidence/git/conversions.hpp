// Where a file that git calls clean may still not have its blob's bytes: see gitattributes(5).
#pragma once

#include "common/git/ignore.hpp"
#include "evidence/git/checkout.hpp"
#include "evidence/git/index.hpp"

namespace lanekeep::evidence {

// It errs towards suspicion, which only costs a read.
class Conversions {
 public:
  Conversions() = default;
  Conversions(const Checkout& checkout, const Index& index);

  // Whether the file must be read to know its bytes.
  [[nodiscard]] bool suspects(const IndexEntry& entry) const {
    return !suspects_.empty() && suspects_[&entry - first_];
  }
  // Whether its blob is an LFS pointer, which names the bytes as exactly as an id does.
  [[nodiscard]] bool in_lfs(std::string_view path) const { return lfs_.match(path, false); }
  // Whether a checkout does more to its blob than to convert line ends.
  [[nodiscard]] bool is_filtered(std::string_view path) const {
    return filtered_.match(path, false) || in_lfs(path);
  }

 private:
  void add_attributes(std::string_view folder, std::string_view text);

  // A pattern in an attributes file matches as one in an ignore file does.
  git::IgnoreRules line_ends_;
  git::IgnoreRules filtered_;
  git::IgnoreRules lfs_;
  bool any_ = false;
  const IndexEntry* first_ = nullptr;
  std::vector<bool> suspects_;
};

// The LFS pointer for content with this SHA-256 and size.
std::string lfs_pointer(std::string_view sha256, std::uint64_t size);

}  // namespace lanekeep::evidence
