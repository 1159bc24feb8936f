// Finds a configured RE2 pattern in a stream.
#pragma once

#include <memory>

#include "common/secrets/scanner.hpp"
#include "common/sys/result.hpp"

namespace re2 {
class RE2;
}

namespace lanekeep::envscrub {

// A match is caught across reads when it is no longer than this, which is also the most that is held back.
inline constexpr std::size_t kLongestMatch = std::size_t{16} << 10;

class PatternScanner {
 public:
  static Result<PatternScanner> make(const std::string& pattern);

  // As ShapeScanner::scan.
  std::uint64_t scan(const secrets::Window& window, std::vector<secrets::Span>& spans);
  void restart() { position_ = 0; }

 private:
  [[nodiscard]] std::size_t first_undecided(std::string_view text, std::size_t from) const;

  std::shared_ptr<const re2::RE2> whole_;
  std::shared_ptr<const re2::RE2> unfinished_;  // Matches any beginning of a match that ends the text.
  std::uint64_t position_ = 0;
};

}  // namespace lanekeep::envscrub
