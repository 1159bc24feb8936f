// What the host saw a lane try. It stays small whatever the lane does.
#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>

#include "evidence/verdict.hpp"
#include "lane/record/events.hpp"
#include "lane/registry/lane.hpp"

namespace lanekeep::run {

struct Denial {
  std::uint64_t count = 0;
  std::string needs;  // What an exception would have to name; empty if none would help.
  std::string to;
  std::string flag;    // Where the request was refused for a web tool, and not for its destination.
  std::string reason;  // Why the latest was refused, where no exception would help.
};

struct Attempts {
  static constexpr std::size_t kMostListed = 100;

  evidence::RefusalTally tally;
  std::uint64_t waived = 0;
  std::vector<wire::Refusal> refusals;   // The first few of each kind that the tally tells apart.
  std::map<std::string, Denial> denied;  // The first few destinations.
  std::uint64_t unrecorded = 0;          // Events of a flood, left out of the audit log.
  bool moved_git = false;                // The guard put it back, so the checker cannot tell.

  void add(const record::Event& event);
  void waive();  // The refusals so far no longer fail the lane.

 private:
  void add_refusal(const wire::Refusal& refusal);
  void add_denial(const record::Connection& connection);
};

// What the audit log holds of the lane's runs since its baseline was taken, less any refusals that were
// waived. Fails if the log is not as it was written.
Result<Attempts> earlier_attempts(const registry::Lane& lane);

bool holds_git(const wire::Contract& contract);
// Whether that was so for each of the lane's runs since its baseline was taken.
Result<bool> git_was_held(const registry::Lane& lane);

// The manifest's "refusals", "denied" and "unrecorded".
nlohmann::ordered_json encode(const Attempts& attempts);

}  // namespace lanekeep::run
