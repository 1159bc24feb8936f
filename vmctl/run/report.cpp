#include "vmctl/run/report.hpp"

#include <array>

#include "common/wire/json.hpp"

namespace lanekeep::run {

int exit_status(const Report& report) {
  using evidence::VerdictCode;
  const auto code = report.verdict.code;
  if (!report.faults.empty() || !report.outcome || code == VerdictCode::kError) return 125;
  if (code == VerdictCode::kGitBoundary || code == VerdictCode::kOwnership) return static_cast<int>(code);
  if (report.outcome->ending == wire::Ending::kTimeLimit) return 124;
  return report.outcome->status != 0 ? report.outcome->status : static_cast<int>(code);
}

registry::State final_state(const Report& report) {
  if (exit_status(report) != 0) return registry::State::kFailed;
  return report.findings.changes.empty() ? registry::State::kCompleted : registry::State::kReady;
}

Json encode(const Report& report) {
  constexpr std::array kEndingNames{"exited",       "signaled",      "not-started", "time-limit",
                                    "memory-limit", "process-limit", "disk-limit"};
  Json command{{"exit", nullptr}, {"ending", "lost"}, {"reason", ""}};
  if (const auto& outcome = report.outcome) {
    command = {{"exit", outcome->status},
               {"ending", kEndingNames.at(static_cast<std::size_t>(outcome->ending))},
               {"reason", outcome->reason}};
  }
  Json json{{"exit", exit_status(report)}, {"faults", report.faults}, {"command", command}};
  json.update(encode(report.verdict, report.findings));
  json.erase("version");  // The checker's, where the manifest has its own.
  json.update(run::encode(report.sightings));
  json["contract"] = encode(report.contract);
  return json;
}

}  // namespace lanekeep::run
