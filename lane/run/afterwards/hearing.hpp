// A lane that has ended, opened again for a new verdict.
#pragma once

#include "lane/record/record.hpp"
#include "lane/run/lane_run.hpp"
#include "lane/run/run_result.hpp"

namespace lanekeep::run {

// Its run as recorded. No command has run since, so whatever has happened to the work tree or to git
// meanwhile is not the lane's doing.
struct Hearing {
  registry::Lane& lane;
  record::Record& record;
  RunResult result;
  evidence::LaneKind kind;

  void judge() {
    result.verdict = evidence::judge(result.findings, result.attempts.tally, {kind, lane.owned});
  }
};

using Motion = std::function<Result<>(Hearing&)>;

// Holds the lane's lease and its paths meanwhile, and puts the lane back as it was on a failure.
Result<Ended> reopen(registry::Registry& registry, const registry::Lane& lane, const Strings& more_owned,
                     const Listener& listener, std::string& conflict, const Motion& motion);

}  // namespace lanekeep::run
