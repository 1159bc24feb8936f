#include "lane/run/run_result.hpp"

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

int exit_status(const RunResult& result) {
  using evidence::VerdictCode;
  const auto code = result.verdict.code;
  if (!result.faults.empty() || !result.outcome || code == VerdictCode::kError) return 125;
  if (code == VerdictCode::kGitBoundary || code == VerdictCode::kOwnership) return static_cast<int>(code);
  if (result.outcome->ending == wire::Ending::kTimeLimit) return 124;
  // A script that ends on a refused call exits as the shim did.
  const bool excused = result.outcome->status == kShimRefusal && result.attempts.waived > 0;
  return result.outcome->status != 0 && !excused ? result.outcome->status : static_cast<int>(code);
}

registry::State final_state(const RunResult& result) {
  if (!ended_well(exit_status(result)) || result.verdict.code != evidence::VerdictCode::kPass)
    return registry::State::kFailed;
  return result.findings.changes.empty() ? registry::State::kCompleted : registry::State::kReady;
}

Result<RunResult> recorded_run(const Json& manifest) {
  auto findings = TRY(evidence::decode_findings(manifest));
  auto result = TRY(decoding("manifest", [&] {
    RunResult run{.findings = std::move(findings), .faults = manifest.at("faults")};
    manifest.at("git_reasons").get_to(run.findings.git_reasons);
    run.findings.notes = manifest.value("remarks", Strings{});
    if (const auto& command = manifest.at("command"); !command.at("exit").is_null()) {
      run.outcome = {enum_from<wire::Ending>(kEndingNames, command.at("ending")), command.at("exit"),
                     command.at("reason")};
    }
    return run;
  }));
  result.contract = TRY(wire::decode_contract(manifest.value("contract", Json())));
  return result;
}

Json encode(const RunResult& result) {
  Json command{{"exit", nullptr}, {"ending", "lost"}, {"reason", ""}};
  if (const auto& outcome = result.outcome) {
    command = {
        {"exit", outcome->status}, {"ending", ending_name(outcome->ending)}, {"reason", outcome->reason}};
  }
  Json json{{"exit", exit_status(result)}, {"faults", result.faults}, {"command", command}};
  json.update(encode(result.verdict, result.findings));
  json.erase("version");  // The checker's, where the manifest has its own.
  json.update(run::encode(result.attempts));
  json["git_reasons"] = result.findings.git_reasons;
  json["remarks"] = result.findings.notes;
  json["contract"] = encode(result.contract);
  return json;
}

}  // namespace lanekeep::run
