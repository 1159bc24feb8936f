// All that is known of a run that has ended.
#pragma once

#include "common/wire/contract.hpp"
#include "common/wire/outcome.hpp"
#include "lane/registry/lane.hpp"
#include "lane/run/sightings.hpp"

namespace lanekeep::run {

struct Report {
  wire::Contract contract;
  std::optional<wire::Outcome> outcome;  // Empty when the lane was lost.
  Sightings sightings;
  evidence::Findings findings;
  evidence::Verdict verdict;
  Strings faults;  // Failures of `lane` itself.
};

// As JSON spells it.
std::string_view ending_name(wire::Ending ending);

// The first that applies: 125 a fault; 3 git boundary; 1 ownership; 124 time limit; the command's own;
// 2 no changes; 0.
int exit_status(const Report& report);

registry::State final_state(const Report& report);

// The contract, the outcome, the findings and the faults of the run that a manifest records.
Result<Report> recorded_run(const nlohmann::ordered_json& manifest);

// The manifest's fields that come from the report.
nlohmann::ordered_json encode(const Report& report);

}  // namespace lanekeep::run
