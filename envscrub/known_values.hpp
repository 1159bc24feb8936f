// Finds known secrets, and their encodings, in a stream.
#pragma once

#include <deque>

#include "common/secrets/scanner.hpp"
#include "common/sys/text.hpp"

namespace lanekeep::envscrub {

// An Aho-Corasick automaton: linear whatever the input, and its depth is exactly what must be held back.
class ValueScanner {
 public:
  explicit ValueScanner(const Strings& values);

  // As ShapeScanner::scan.
  std::uint64_t scan(const secrets::Window& window, std::vector<secrets::Span>& spans);
  void restart();

 private:
  struct Node {
    std::uint32_t child = 0;  // The first; 0, the root, stands for none.
    std::uint32_t sibling = 0;
    std::uint32_t fallback = 0;
    std::uint32_t depth = 0;
    std::uint32_t matched = 0;  // The length of the longest spelling that ends here.
    unsigned char byte = 0;
  };

  void add(std::string_view spelling);
  void link_fallbacks();
  [[nodiscard]] std::uint32_t child_of(std::uint32_t node, unsigned char byte) const;
  [[nodiscard]] std::uint32_t step(std::uint32_t node, unsigned char byte) const;
  bool passes_over_line_break(unsigned char byte, std::uint64_t offset);
  [[nodiscard]] std::uint64_t start_of(std::uint64_t end, std::uint32_t length) const;

  std::vector<Node> nodes_{1};
  std::array<std::uint32_t, 256> first_{};  // The root's children.
  secrets::TrigramTable may_start_{};
  std::uint32_t state_ = 0;
  std::uint64_t position_ = 0;
  std::deque<std::uint64_t> breaks_;  // Offsets of the line breaks passed over in the current match.
};

}  // namespace lanekeep::envscrub
