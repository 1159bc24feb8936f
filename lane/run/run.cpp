#include "lane/run/run.hpp"

#include <algorithm>
#include <array>
#include <cstdio>

#include "common/host/interruption.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/wire/json.hpp"
#include "lane/record/history.hpp"
#include "lane/registry/disk_use.hpp"
#include "lane/run/conclusion.hpp"
#include "lane/run/not_the_project.hpp"
#include "lane/run/provisions.hpp"
#include "lane/run/removal.hpp"
#include "lane/run/secret_files.hpp"
#include "lane/run/step.hpp"
#include "lane/run/stored_task.hpp"
#include "lane/run/summary.hpp"
#include "lane/workspace/transfer/end_state.hpp"
#include "lane/workspace/transfer/transfer.hpp"
#include "lane/workspace/worktree/linked_tree.hpp"

namespace lanekeep::run {
namespace {

using registry::Place;

class Run {
 public:
  Run(registry::Registry& registry, Admitted& admitted, Task& task, provider::Provider& provider)
      : registry_(registry),
        admitted_(admitted),
        lane_(admitted.lane),
        task_(task),
        provider_(provider),
        folder_(registry.folder_of(lane_.name)) {}

  Result<Ended> carry_out() {
    auto step = TRY(Step::prepare(registry_, lane_, task_));
    auto setup = TRY(prepare_setup());
    auto redaction = step.redaction();
    if (!setup.empty()) {
      const auto& more = setup.front().redaction().values;
      redaction.values.insert(redaction.values.end(), more.begin(), more.end());
    }
    auto record = TRY(record::Record::open(registry_, lane_, std::move(redaction)));
    TRY(store_task(registry_, lane_.name, task_));
    // An apply that was cut short must not become part of the baseline.
    TRY(transfer::recover(transfer::journal_for(registry_.state_folder(), lane_.worktree)));
    if (goes_on()) result_.attempts = TRY(earlier_attempts(lane_));

    auto baseline = TRY(goes_on() ? evidence::Baseline::load(folder_ + "/baseline") : take_baseline());
    const BorrowedCaches caches(registry_.state_folder(), task_, folder_ + "/home");
    const auto site = TRY(open_site(step.plan(), baseline));  // Closes itself on every path out.
    const NotTheProject& others = others_.emplace(
        baseline, task_.origin,
        lane_.place == Place::kInPlace && task_.origin == lane_.worktree && !lane_.owned.empty());
    others.protect(step.plan());
    for (auto& line : setup) others.protect(line.plan());
    TRY(set_up(setup, *site, baseline, record));

    TRY(step.run(*site, record, Requests(registry_, lane_.name, consequential_keys(task_.policy)), result_,
                 [&] {
                   note_secret_files(result_.contract, task_, step.plan(), baseline);
                   auto announced = announce(record);
                   for (const auto& line : others.warnings(step.plan(), result_.contract))
                     console::detail(line, console::Tone::kWarning);
                   return announced;
                 }));
    if (result_.outcome && result_.outcome->ending == wire::Ending::kNotStarted) {
      started_ = false;
      console::say(result_.outcome->reason, console::Tone::kBad);
      return Ended{result_.outcome->status};
    }
    judge(*site, baseline, record);
    note(site->close());
    if (lane_.place == Place::kInPlace && !result_.findings.changes.empty()) {
      note(registry_.supersede_before(lane_));
    }

    Json facts{
        {"provider", provider_.name()}, {"head", baseline.head()}, {"command", {{"argv", task_.command}}}};
    site->describe(facts);
    auto manifest = TRY(conclude(lane_, record, result_, facts));
    return Ended{exit_status(result_), std::move(manifest)};
  }

  [[nodiscard]] bool has_started() const { return started_; }

 private:
  [[nodiscard]] bool goes_on() const { return admitted_.baseline == BaselineChoice::kKeep; }

  // A tree that was set up stays so, but each VM starts afresh.
  Result<std::vector<Step>> prepare_setup() const {
    std::vector<Step> steps;
    if (admitted_.before && lane_.place != Place::kVm) return steps;
    for (const auto& line : task_.policy.setup) {
      steps.push_back(TRY(Step::prepare(registry_, lane_, setup_task(task_, line))));
    }
    return steps;
  }

  Result<evidence::Baseline> take_baseline() const {
    TRY(remove_tree(folder_ + "/baseline"));
    // A lane in a VM cannot reach an ignored file.
    return evidence::Baseline::take(
        task_.repository, folder_ + "/baseline",
        lane_.place == Place::kVm ? evidence::IgnoredFiles::kListed : evidence::IgnoredFiles::kKept);
  }

  Result<std::unique_ptr<provider::Site>> open_site(const wire::Plan& plan,
                                                    evidence::Baseline& baseline) const {
    provider::Carried carried{.from = task_.origin};
    const bool apart = lane_.place == Place::kVm || task_.origin != task_.repository.worktree;
    if (apart && !task_.policy.carry.empty()) carried.paths = TRY(paths_to_carry(task_, baseline));
    if (lane_.place != Place::kVm && !carried.paths.empty() && !goes_on()) {
      TRY(carry_over(task_, carried.paths));
      baseline = TRY(take_baseline());
    }
    TRY(interruption::check());
    return provider_.open(plan, baseline, folder_, carried);
  }

  Result<> set_up(std::vector<Step>& steps, provider::Site& site, evidence::Baseline& baseline,
                  record::Record& record) {
    for (std::size_t i = 0; i < steps.size(); ++i) {
      const auto& line = task_.policy.setup[i];
      RunResult result;
      TRY(steps[i].run(site, record, Requests(registry_, lane_.name, {}), result, [&] {
        console::say("setup: " + line);
        return record.audit({{"type", "setup"}, {"command", line}});
      }));
      TRY(setup_went_well(line, result));
    }
    if (steps.empty()) return {};
    const auto changed = TRY(site.settle());
    if (!changed.git_reasons.empty())
      return fail("setup crossed the git boundary: ", join(changed.git_reasons, "; "));
    for (const auto& change : changed.changes) {
      console::say(
          concat("setup ", to_text(change.kind), ' ', change.path, ", which is not counted as the lane's"),
          console::Tone::kWarning);
    }
    if (lane_.place != Place::kVm) baseline = TRY(take_baseline());
    return {};
  }

  static Result<> setup_went_well(const std::string& line, const RunResult& result) {
    if (!result.faults.empty()) return fail("setup `", line, "` failed: ", result.faults.front());
    if (result.outcome->status == 0) return {};
    Strings denied;
    for (const auto& [to, denial] : result.attempts.denied) denied.push_back(to);
    return fail("setup `", line, "` exited ", result.outcome->status, ", so the command was not run",
                denied.empty()
                    ? ""
                    : concat("; it was denied ", join(denied, ", "), ": see setup.network in the policy"));
  }

  Result<> announce(record::Record& record) {
    TRY(record.audit({{"type", "start"},
                      {"lane", lane_.name},
                      {"provider", provider_.name()},
                      {"command", task_.command},
                      {"owned", lane_.owned},
                      {"baseline", goes_on() ? "kept" : "new"},
                      {"contract", encode(result_.contract)}}));
    for (const auto& approval : task_.approvals) TRY(record.audit(record::event_for(approval)));
    say_all(opening_lines(lane_, result_.contract));
    started_ = true;
    return {};
  }

  // Undo has to tell what the lane left from what is done there later.
  void keep_for_undo(evidence::Findings& findings, const evidence::Baseline& baseline,
                     record::Record& record) const {
    for (auto& warning : transfer::warnings_on_ignored(findings, baseline))
      findings.notes.push_back(std::move(warning));
    const auto kept =
        transfer::EndState::in_worktree(findings, baseline).and_then([&](const transfer::EndState& left) {
          return left.save(folder_);
        });
    if (kept) return;
    transfer::EndState::discard(folder_);
    if (kept.error().code == ENOSPC || kept.error().code == EDQUOT)
      return record.mark_incomplete(kept.error());
    console::say("this lane cannot be undone: " + kept.error().message, console::Tone::kWarning);
  }

  void judge(provider::Site& site, const evidence::Baseline& baseline, record::Record& record) {
    auto collected = site.collect();
    if (!collected) {
      const auto& why = collected.error().message;
      result_.verdict = {.code = evidence::VerdictCode::kError, .summary = "ERROR: " + why, .reasons = {why}};
      return;
    }
    std::erase_if(collected->findings.side_effects, [&](const evidence::SideEffect& effect) {
      return std::ranges::binary_search(task_.side_effects_before, effect);
    });
    if (lane_.place != Place::kVm) keep_for_undo(collected->findings, baseline, record);
    result_.findings = std::move(collected->findings);
    if (others_) others_->flag(result_.findings);
    for (const auto& move : task_.git_moves_before) std::erase(result_.findings.git_reasons, move);
    if (result_.attempts.moved_git) result_.findings.git_reasons.emplace_back("the git folder was moved");
    result_.verdict = evidence::judge(result_.findings, result_.attempts.tally, {task_.kind, lane_.owned});
    note(store_patch(record, baseline, collected->root, result_));
  }

  void note(const Result<>& step) {
    if (!step) result_.faults.push_back(step.error().message);
  }

  registry::Registry& registry_;
  const Admitted& admitted_;
  registry::Lane& lane_;
  const Task& task_;
  provider::Provider& provider_;
  std::string folder_;
  RunResult result_;
  std::optional<NotTheProject> others_;
  bool started_ = false;
};

// What a new baseline replaces is kept aside until the command has started.
constexpr std::array kOfTheBaseline{"/baseline", "/result"};
constexpr const char* kAside = ".before";

Result<> set_baseline_aside(const std::string& folder) {
  for (const auto* part : kOfTheBaseline) {
    const auto path = folder + part;
    if (!path_exists(path)) continue;
    TRY(remove_tree(path + kAside));
    if (::rename(path.c_str(), (path + kAside).c_str()) != 0) return fail_errno("cannot move ", path);
  }
  return {};
}

void settle_baseline_aside(const std::string& folder, bool started) {
  for (const auto* part : kOfTheBaseline) {
    const auto path = folder + part;
    if (!path_exists(path + kAside)) continue;
    (void)remove_tree(started ? path + kAside : path);
    if (!started) ::rename((path + kAside).c_str(), path.c_str());
  }
}

Result<> move_to_own_worktree(const registry::Lane& lane, Task& task) {
  const auto from = task.repository.worktree;
  task.repository = TRY(workspace::add_linked_tree(lane, task.repository, task.policy.boundary));
  policy::move_paths(task.policy.boundary, from, lane.worktree);
  if (task.as_asked) policy::move_paths(task.as_asked->boundary, from, lane.worktree);
  const auto folder =
      is_within(task.folder, from) ? lane.worktree + task.folder.substr(from.size()) : task.folder;
  task.folder = is_folder(folder) ? folder : lane.worktree;
  return {};
}

// Puts a lane whose command never ran back as it was.
void withdraw(registry::Registry& registry, const Admitted& admitted, bool had_run_folder) {
  const auto& lane = admitted.lane;
  if (admitted.before) return put_back(registry, *admitted.before, lane);
  for (const auto* file : record::kRecordFiles) ::unlink((lane.run_folder + file).c_str());
  if (!had_run_folder) ::rmdir(lane.run_folder.c_str());
  (void)remove_lane(registry, lane);
}

}  // namespace

Result<Ended> run_lane(registry::Registry& registry, Admitted admitted, Task task,
                       provider::Provider& provider) {
  const bool had_run_folder = path_exists(admitted.lane.run_folder);
  if (task.origin.empty()) task.origin = task.repository.worktree;
  if (task.place == Place::kWorktree && !admitted.before) {
    if (const auto moved = move_to_own_worktree(admitted.lane, task); !moved) {
      // A branch that was there before is not ours to remove.
      (void)(moved.error().code == EEXIST ? registry.remove(admitted.lane.name)
                                          : remove_lane(registry, admitted.lane));
      return tl::unexpected(moved.error());
    }
  }
  Run run(registry, admitted, task, provider);
  const auto folder = registry.folder_of(admitted.lane.name);
  const bool renews = admitted.before && admitted.baseline == BaselineChoice::kNew;
  auto ended = (renews ? set_baseline_aside(folder) : Result<>()).and_then([&] { return run.carry_out(); });
  if (renews) settle_baseline_aside(folder, run.has_started());
  if (run.has_started()) {
    constexpr std::uint64_t kQuickToMeasure = 200;  // A larger folder waits until `lane list` asks.
    registry::note_disk_use(registry, admitted.lane, kQuickToMeasure);
  } else {
    withdraw(registry, admitted, had_run_folder);
  }
  return ended;
}

}  // namespace lanekeep::run
