#include "vmctl/run/run.hpp"

#include "common/sys/folder.hpp"
#include "common/sys/install.hpp"
#include "common/sys/path.hpp"
#include "common/sys/units.hpp"
#include "common/wire/json.hpp"
#include "vmctl/base/interruption.hpp"
#include "vmctl/run/attendant.hpp"
#include "vmctl/run/planning.hpp"
#include "vmctl/run/report.hpp"
#include "vmctl/run/summary.hpp"
#include "vmctl/transfer/transfer.hpp"

namespace lanekeep::run {
namespace {

constexpr std::size_t kMostShown = 20;

class Run {
 public:
  Run(registry::Registry& registry, registry::Lane& lane, const Task& task, provider::Provider& provider)
      : registry_(registry),
        lane_(lane),
        task_(task),
        provider_(provider),
        folder_(registry.folder_of(lane.name)) {}

  Result<Ended> carry_out() {
    const auto environment = current_environment();
    const auto broker = TRY(broker::Broker::open({.rules = task_.policy.broker,
                                                  .worktree = lane_.worktree,
                                                  .unseen = unseen(),
                                                  .redact = task_.policy.redact,
                                                  .scratch = folder_,
                                                  .writable = writable()}));
    const auto plan = TRY(make_plan(task_, lane_.name, unseen(), environment, *broker));
    auto record = TRY(record::Record::open(registry_, lane_, redaction_rules(task_, environment, *broker)));
    // An apply that was cut short must not become part of the baseline.
    TRY(transfer::recover(transfer::journal_for(registry_.state_folder(), lane_.worktree)));
    const auto baseline = TRY(evidence::Baseline::take(task_.repository, folder_ + "/baseline"));
    TRY(interruption::check());
    const auto site = TRY(provider_.open(plan, baseline, folder_));  // Closes itself on every path out.

    TRY(execute(*site, plan, *broker, record));
    if (report_.outcome && report_.outcome->ending == wire::Ending::kNotStarted) {
      started_ = false;
      console::say(report_.outcome->reason, console::Tone::kBad);
      return Ended{report_.outcome->status};
    }
    judge(*site, baseline, record);
    note(site->close());
    return conclude(*site, baseline, record);
  }

  [[nodiscard]] bool has_started() const { return started_; }

 private:
  [[nodiscard]] Strings unseen() const {
    Strings folders{registry_.state_folder()};
    if (!task_.run_folder.empty() && !is_within(lane_.worktree, task_.run_folder))
      folders.push_back(task_.run_folder);
    return folders;
  }

  [[nodiscard]] Strings writable() const {
    auto folders = task_.policy.boundary.write;
    folders.push_back(folder_ + "/home");
    return folders;
  }

  Result<> execute(provider::Site& site, const wire::Plan& plan, broker::Broker& broker,
                   record::Record& record) {
    Attendant attendant(record, broker, Requests(registry_, lane_.name), [&](const wire::Contract& contract) {
      report_.contract = site.contract();
      report_.contract.insert(report_.contract.end(), contract.begin(), contract.end());
      return announce(record);
    });
    auto outcome = relay(TRY(site.start_supervisor()), site.adapt(plan), attendant, task_.streams);
    if (!outcome) outcome = tl::unexpected(site.explain(outcome.error()));
    if (!started_) return tl::unexpected(outcome.error());  // Only a started lane has an outcome.
    if (outcome) report_.outcome = *outcome;
    note(outcome);
    note(attendant.finish());
    report_.sightings = attendant.sightings();
    return {};
  }

  Result<> announce(record::Record& record) {
    TRY(record.audit({{"type", "start"},
                      {"lane", lane_.name},
                      {"provider", provider_.name()},
                      {"command", task_.command},
                      {"owned", lane_.owned},
                      {"contract", encode(report_.contract)}}));
    say_all(opening_lines(lane_, report_.contract));
    started_ = true;
    return {};
  }

  void judge(provider::Site& site, const evidence::Baseline& baseline, record::Record& record) {
    auto collected = site.collect();
    if (!collected) {
      const auto& why = collected.error().message;
      report_.verdict = {.code = evidence::VerdictCode::kError, .summary = "ERROR: " + why, .reasons = {why}};
      return;
    }
    report_.findings = std::move(collected->findings);
    report_.verdict = evidence::judge(report_.findings, report_.sightings.tally, {task_.kind, lane_.owned});
    const auto patched = record.write_patch(baseline, report_.findings.changes, collected->root);
    if (patched || patched.error().code != EFBIG) return note(patched);
    report_.verdict.notes.push_back("WARNING: " + patched.error().message);
  }

  Result<Ended> conclude(const provider::Site& site, const evidence::Baseline& baseline,
                         record::Record& record) {
    if (lane_.place == registry::Place::kInPlace && !lane_.owned.empty())
      note(registry_.supersede_before(lane_));
    lane_.state = final_state(report_);
    lane_.ended = timestamp();
    lane_.verdict = static_cast<int>(report_.verdict.code);
    lane_.note = record.redact(report_.verdict.summary.substr(0, 1000));

    Json manifest{{"version", record::kManifestVersion},
                  {"lanekeep", version()},
                  {"lane", lane_.name},
                  {"provider", provider_.name()},
                  {"state", to_text(lane_.state)},
                  {"started", lane_.started},
                  {"ended", lane_.ended},
                  {"worktree", lane_.worktree},
                  {"head", baseline.head()},
                  {"owned", lane_.owned},
                  {"run_dir", lane_.run_folder}};
    manifest.update(encode(report_));
    manifest["command"]["argv"] = task_.command;
    // Paths stay exact, as in the patch: they say what was checked.
    for (const auto* key : {"command", "refusals", "denied", "faults"}) record.redact_all(manifest[key]);
    site.describe(manifest);

    auto stored = record.write_manifest(manifest);
    if (stored) {
      stored = record.audit({{"type", "verdict"},
                             {"code", *lane_.verdict},
                             {"summary", lane_.note},
                             {"changes", report_.findings.changes.size()},
                             {"exit", exit_status(report_)}});
    }
    // The verdict is worth saying even where the disk would not take it.
    say_all(TRY(closing_lines(lane_, manifest, kMostShown)));
    TRY(std::move(stored));
    return Ended{exit_status(report_), to_json_text(manifest)};
  }

  template <typename T>
  void note(const Result<T>& step) {
    if (!step) report_.faults.push_back(step.error().message);
  }

  registry::Registry& registry_;
  registry::Lane& lane_;
  const Task& task_;
  provider::Provider& provider_;
  std::string folder_;
  Report report_;
  bool started_ = false;
};

}  // namespace

Result<Ended> run_lane(registry::Registry& registry, Admitted admitted, const Task& task,
                       provider::Provider& provider) {
  auto& lane = admitted.lane;
  const bool had_run_folder = path_exists(lane.run_folder);
  Run run(registry, lane, task, provider);
  auto ended = run.carry_out();
  if (!run.has_started()) {
    for (const auto* file : record::kRecordFiles) ::unlink((lane.run_folder + file).c_str());
    if (!had_run_folder) ::rmdir(lane.run_folder.c_str());
    (void)registry.remove(lane.name);
  }
  return ended;
}

}  // namespace lanekeep::run
