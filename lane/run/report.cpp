#include "lane/run/report.hpp"

#include <array>

#include "common/wire/json.hpp"

namespace lanekeep::run {
namespace {

constexpr int kShimRefusal = 86;
constexpr std::array<std::string_view, 8> kEndingNames{"exited",     "signaled",     "not-started",
                                                       "time-limit", "memory-limit", "process-limit",
                                                       "disk-limit", "git-moved"};

}  // namespace

std::string_view ending_name(wire::Ending ending) {
  return kEndingNames.at(static_cast<std::size_t>(ending));
}

int exit_status(const Report& report) {
  using evidence::VerdictCode;
  const auto code = report.verdict.code;
  if (!report.faults.empty() || !report.outcome || code == VerdictCode::kError) return 125;
  if (code == VerdictCode::kGitBoundary || code == VerdictCode::kOwnership) return static_cast<int>(code);
  if (report.outcome->ending == wire::Ending::kTimeLimit) return 124;
  // A script that ends on a refused call exits as the shim did.
  const bool excused = report.outcome->status == kShimRefusal && report.sightings.waived > 0;
  return report.outcome->status != 0 && !excused ? report.outcome->status : static_cast<int>(code);
}

registry::State final_state(const Report& report) {
  if (exit_status(report) != 0) return registry::State::kFailed;
  return report.findings.changes.empty() ? registry::State::kCompleted : registry::State::kReady;
}

Result<Report> recorded_run(const Json& manifest) {
  auto findings = TRY(evidence::decode_findings(manifest));
  auto report = TRY(decoding("manifest", [&] {
    Report run{.findings = std::move(findings), .faults = manifest.at("faults")};
    manifest.at("git_reasons").get_to(run.findings.git_reasons);
    run.findings.notes = manifest.value("remarks", Strings{});
    if (const auto& command = manifest.at("command"); !command.at("exit").is_null()) {
      run.outcome = {enum_from<wire::Ending>(kEndingNames, command.at("ending")), command.at("exit"),
                     command.at("reason")};
    }
    return run;
  }));
  report.contract = TRY(wire::decode_contract(manifest.value("contract", Json())));
  return report;
}

Json encode(const Report& report) {
  Json command{{"exit", nullptr}, {"ending", "lost"}, {"reason", ""}};
  if (const auto& outcome = report.outcome) {
    command = {
        {"exit", outcome->status}, {"ending", ending_name(outcome->ending)}, {"reason", outcome->reason}};
  }
  Json json{{"exit", exit_status(report)}, {"faults", report.faults}, {"command", command}};
  json.update(encode(report.verdict, report.findings));
  json.erase("version");  // The checker's, where the manifest has its own.
  json.update(run::encode(report.sightings));
  json["git_reasons"] = report.findings.git_reasons;
  json["remarks"] = report.findings.notes;
  json["contract"] = encode(report.contract);
  return json;
}

}  // namespace lanekeep::run
