#include "evidence/guard_log.hpp"

#include "evidence/tree/files.hpp"

namespace lanekeep::evidence {

Result<RefusalTally> read_guard_log(const std::string& path) {
  constexpr std::size_t kLongestLog = std::size_t{256} << 20;
  constexpr std::size_t kLongestLine = std::size_t{4} << 20;
  constexpr std::size_t kMostMalformed = 10'000;  // The lane has failed by then, and each is slow to refuse.
  RefusalTally tally;
  if (path == "/dev/null") return tally;
  const auto log = MappedFile::open(path);
  if (!log && log.error().code == ENOENT) return tally;
  if (!log) return fail("cannot read the guard log: ", log.error().message);
  const auto add_unread = [&](std::string_view what, std::size_t limit) {
    tally.add({.subcommand = concat("(a ", what, " of more than ", limit >> 20, " MiB)")});
  };
  std::size_t malformed = 0;
  for (auto rest = log->bytes().substr(0, kLongestLog); !rest.empty() && malformed < kMostMalformed;) {
    const auto line = trim(without_bom(take_until(rest, '\n')));
    if (line.empty()) continue;
    if (line.size() > kLongestLine) {
      add_unread("line", kLongestLine);
    } else if (const auto refusal = wire::decode_refusal(line)) {
      tally.add(*refusal);
    } else {
      ++malformed;
      tally.add_malformed();
    }
  }
  if (log->bytes().size() > kLongestLog) add_unread("log", kLongestLog);
  return tally;
}

}  // namespace lanekeep::evidence
