// All that is known of a run that has ended.
#pragma once

#include "common/wire/contract.hpp"
#include "common/wire/outcome.hpp"
#include "lane/registry/lane.hpp"
#include "lane/run/attempts.hpp"

#include <csignal>

namespace lanekeep::run {

struct RunResult {
  wire::Contract contract;
  std::optional<wire::Outcome> outcome;  // Empty when the lane was lost.
  Attempts attempts;
  evidence::Findings findings;
  evidence::Verdict verdict;
  Strings faults;  // Failures of `lane` itself.
};

// As JSON spells it.
std::string_view ending_name(wire::Ending ending);

// The first that applies: 125 a fault; 3 git boundary; 1 ownership; 124 time limit; the command's own;
// 2 no changes; 0.
int exit_status(const RunResult& result);

// Of such a status. Closing the terminal is one way to leave an agent, and no fault of its work.
inline bool ended_well(int status) { return status == 0 || status == 128 + SIGHUP; }

registry::State final_state(const RunResult& result);

// The contract, the outcome, the findings and the faults of the run that a manifest records.
Result<RunResult> recorded_run(const nlohmann::ordered_json& manifest);

// The manifest's fields that come from the result.
nlohmann::ordered_json encode(const RunResult& result);

}  // namespace lanekeep::run
