// audit.jsonl: what the host saw of a lane, one event a line. Each line holds the SHA-256 of the one
// before it, and the registry holds the last line's, so an edit or a cut shows.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "common/sys/result.hpp"
#include "common/sys/unique_fd.hpp"

namespace lanekeep::record {

struct ChainEnd {
  std::string head;  // Empty before the first line.
  std::uint64_t length = 0;
};

class Audit {
 public:
  // Goes on from `end`, and from any lines after it that the registry never heard of.
  static Result<Audit> open(const std::string& path, ChainEnd end);

  // `event` is an object with a "type". "version", "seq", "time" and "prev" are added.
  Result<> append(const nlohmann::ordered_json& event);
  [[nodiscard]] const ChainEnd& end() const { return end_; }

 private:
  Audit(UniqueFd file, ChainEnd end) : file_(std::move(file)), end_(std::move(end)) {}

  UniqueFd file_;
  ChainEnd end_;
};

// A lane that runs, or was killed, can have written more than the registry has heard of.
enum class Tail { kNone, kPossible };

// Fails with the first line that is not as it was written.
Result<> verify_audit(std::string_view text, const ChainEnd& end, Tail tail);

}  // namespace lanekeep::record
