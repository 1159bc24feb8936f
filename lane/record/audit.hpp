// audit.jsonl: what the host saw of a lane, one event a line. Each line holds the SHA-256 of the one
// before it, and the registry holds the last line's, so an edit or a cut shows.
//
// The log and the registry cannot be written in one step, so a kill or a full disk can leave the log ahead.
// To tell such a line from one that somebody else added, each line's hash is first noted in a file of
// intents, which lies beside the registry and is trusted as that is.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "common/sys/result.hpp"
#include "common/sys/unique_fd.hpp"

namespace lanekeep::record {

struct ChainEnd {
  std::string head;  // Empty before the first line.
  std::uint64_t length = 0;
};

// A log, and what the registry knows of it.
struct Chain {
  std::string path;
  std::string intents;
  ChainEnd end;
  bool unfinished = false;  // The lane runs, or its run reached no verdict.
};

struct IntactLog {
  // Those that the registry knows, then any that a run wrote beyond them.
  Strings lines;
  std::size_t size = 0;  // Of those lines. What follows them is of a step that did not happen.
};

enum class Additions { kRejected, kLeftOut };

// Fails with the first line that is not as it was written.
Result<IntactLog> read_chain(const Chain& chain, Additions additions = Additions::kRejected);

class Audit {
 public:
  // A run's lines say what was seen, and stand even if the registry never hears of them. An amendment's say
  // what was changed in the registry, and fall with that change.
  enum class Writer { kRun, kAmendment };

  // Fails unless the log is intact.
  static Result<Audit> open(const Chain& chain, Writer writer);

  // `event` is an object with a "type". "version", "seq", "time" and "prev" are added.
  Result<> append(const nlohmann::ordered_json& event);
  [[nodiscard]] const ChainEnd& end() const { return end_; }

 private:
  Audit() = default;
  Result<> announce(Writer writer, const std::string& hash, std::size_t offset, std::size_t size);
  Result<> write_through(const UniqueFd& file, std::string_view bytes) const;

  UniqueFd file_;
  UniqueFd intents_;
  ChainEnd end_;
  Writer writer_ = Writer::kRun;
};

}  // namespace lanekeep::record
