#include "vmctl/run/rejudge.hpp"

#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"
#include "vmctl/base/digest.hpp"
#include "vmctl/record/history.hpp"
#include "vmctl/run/conclusion.hpp"
#include "vmctl/run/stored_task.hpp"
#include "vmctl/transfer/path_rules.hpp"
#include "vmctl/transfer/transfer.hpp"

namespace lanekeep::run {
namespace {

// A lane that has ended, opened again: its recorded run, and its files as they are now.
struct Hearing {
  registry::Lane& lane;
  const evidence::Baseline& baseline;
  record::Record& record;
  Report report;
  evidence::LaneKind kind;
  std::string root;  // Where the new content is.

  void judge() {
    report.verdict = evidence::judge(report.findings, report.sightings.tally, {kind, lane.owned});
  }
};

using Motion = std::function<Result<>(Hearing&)>;

Result<Ended> hear(registry::Registry& registry, registry::Lane& lane, const Motion& motion) {
  const auto folder = registry.folder_of(lane.name);
  const auto task = TRY(stored_task(registry, lane));
  const auto baseline = TRY(evidence::Baseline::load(folder + "/baseline"));
  auto facts = TRY(record::read_manifest(lane));
  auto record = TRY(record::Record::open(registry, lane, {.patterns = task.policy.redact}));
  Hearing hearing{lane, baseline, record, TRY(recorded_run(facts)), task.kind, lane.worktree};
  hearing.report.sightings = TRY(earlier_sightings(lane));
  // No command has run since, so whatever git has done meanwhile is not the lane's doing.
  auto git_reasons = hearing.report.findings.git_reasons;
  if (lane.place == registry::Place::kVm) {
    const auto overlay = TRY(transfer::load_result(folder + "/result"));
    hearing.root = overlay.root;
    hearing.report.findings = TRY(baseline.compare(overlay));
  } else {
    hearing.report.findings = TRY(baseline.compare());
  }
  hearing.report.findings.git_reasons = std::move(git_reasons);
  TRY(motion(hearing));
  hearing.judge();
  TRY(store_patch(record, baseline, hearing.root, hearing.report));

  // What the new manifest does not say for itself stays as it was.
  const auto renewed = encode(hearing.report);
  for (const auto& [key, value] : renewed.get_ref<const Json::object_t&>()) {
    if (key != "command") facts.erase(key);
  }
  for (const auto* key : {"version", "lanekeep", "state", "ended", "owned"}) facts.erase(key);
  auto manifest = TRY(conclude(lane, record, hearing.report, facts));
  return Ended{exit_status(hearing.report), std::move(manifest)};
}

// Holds the lane's lease and its paths meanwhile, and puts the lane back as it was on a failure.
Result<Ended> reopen(registry::Registry& registry, const registry::Lane& lane, const Strings& more_owned,
                     std::string& conflict, const Motion& motion) {
  if (!lane.verdict && lane.state != registry::State::kRunning) {
    return fail(lane.name, " reached no verdict; `lane resume ", lane.name, " -- true` gives it one");
  }
  auto wider = lane;
  for (const auto& glob : more_owned) {
    if (std::count(wider.owned.begin(), wider.owned.end(), glob) == 0) wider.owned.push_back(glob);
  }
  auto admitted = TRY(readmit(registry, wider, BaselineChoice::kKeep, conflict));
  auto ended = hear(registry, admitted.lane, motion);
  if (!ended) put_back(registry, lane, admitted.lane);
  return ended;
}

Result<Json> waive_refusals(Hearing& hearing) {
  auto& report = hearing.report;
  const auto& name = hearing.lane.name;
  if (!report.findings.git_reasons.empty()) {
    return fail("git is not untouched (", report.findings.git_reasons.front(), "), so the refusals of ", name,
                " cannot be waived; see `lane show ", name, '`');
  }
  const auto tally = report.sightings.tally;
  if (tally.changes == 0) return fail("no refusal counts against ", name, ", so there is none to waive");
  report.sightings.waive();
  hearing.judge();
  if (!report.verdict.unowned.empty()) {
    return fail("refusals are not all that failed ", name, ": it does not own ",
                transfer::some_of(report.verdict.unowned), "; add --own too, or run `lane undo ", name,
                " --unowned` first");
  }
  return Json{{"type", "waiver"}, {"count", tally.changes}, {"subcommands", tally.subcommands}};
}

}  // namespace

Result<Ended> amend(registry::Registry& registry, const registry::Lane& lane, const Amendment& amendment,
                    std::string& conflict) {
  if (lane.state == registry::State::kCompleted)
    return fail(lane.name, " is completed, so there is nothing to amend");
  if (lane.owned.empty() && !amendment.more_owned.empty()) {
    return fail(lane.name, " is a read-only lane, which owns nothing; start a new lane with --own");
  }
  return reopen(registry, lane, amendment.more_owned, conflict, [&](Hearing& hearing) -> Result<> {
    if (!TRY(is_as_recorded(registry, lane, hearing.baseline, hearing.report.findings.changes,
                            hearing.root))) {
      return fail("the work tree has changed since ", lane.name, " was judged; `lane resume ", lane.name,
                  " --adopt -- true` judges it as it is now");
    }
    const auto patch = TRY(sha256_of_file(lane.run_folder + record::kPatchFile));
    Strings terms;
    if (!amendment.more_owned.empty()) terms.push_back("own " + shell_join(amendment.more_owned));
    Json waiver;
    if (amendment.waive_refusals) {
      waiver = TRY(waive_refusals(hearing));
      terms.push_back(concat("waive ", count_of(waiver["count"].get<std::uint64_t>(), "refusal"), ": git ",
                             join(waiver["subcommands"].get<Strings>(), ", ")));
    }
    const auto content = join(terms, "; ");
    const auto approval = TRY(registry::record(registry, {.kind = registry::ApprovalClass::kScopeChange,
                                                          .subject = lane.name,
                                                          .digest = sha256_of(patch + content),
                                                          .content = content,
                                                          .decision = registry::Decision::kYes}));
    TRY(hearing.record.audit(record::event_for(approval)));
    return amendment.waive_refusals ? hearing.record.audit(waiver) : Result<>();
  });
}

Result<Ended> rejudge(registry::Registry& registry, const registry::Lane& lane, const Json& event) {
  std::string conflict;
  return reopen(registry, lane, {}, conflict, [&](Hearing& hearing) { return hearing.record.audit(event); });
}

}  // namespace lanekeep::run
