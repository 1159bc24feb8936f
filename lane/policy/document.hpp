// JSON with comments, as a tree in which every key and value remembers where it was written.
#pragma once

#include <string>
#include <vector>

#include "common/sys/result.hpp"

namespace lanekeep::policy {

inline constexpr std::size_t kLongestDocument = std::size_t{1} << 20;

struct Node {
  enum class Kind { kNull, kBoolean, kNumber, kString, kArray, kObject };

  Kind kind = Kind::kNull;
  std::string text;  // Of a boolean, number or string.
  std::vector<Node> children;
  std::string key;  // Of an object's member.
  std::size_t offset = 0;
  std::size_t key_offset = 0;
};

class Document {
 public:
  // Takes UTF-8 or UTF-16, any line ending, // and /* */ comments, and trailing commas.
  // `lack` ends the message "the file holds no".
  static Result<Document> parse(std::string_view bytes, std::string file_name,
                                std::string_view lack = "policy; `lane init` writes one to start from");

  [[nodiscard]] const Node& root() const { return root_; }
  // "FILE:LINE:COLUMN: MESSAGE"
  [[nodiscard]] tl::unexpected<Error> fault(std::size_t offset, std::string_view message) const;

 private:
  std::string file_name_;
  std::string text_;
  Node root_;
};

}  // namespace lanekeep::policy
