#include "lane/run/lane_run.hpp"

#include <unistd.h>

#include <algorithm>

#include "common/host/interruption.hpp"
#include "common/sys/debug.hpp"
#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "common/wire/json.hpp"
#include "lane/machine/local/local.hpp"
#include "lane/registry/upkeep.hpp"
#include "lane/run/afterwards/removal.hpp"
#include "lane/run/caches.hpp"
#include "lane/run/conclusion.hpp"
#include "lane/run/control_socket.hpp"
#include "lane/run/hidden_history.hpp"
#include "lane/run/not_the_project.hpp"
#include "lane/run/private_git.hpp"
#include "lane/run/recorder.hpp"
#include "lane/run/run.hpp"
#include "lane/run/secret_files.hpp"
#include "lane/run/stored_task.hpp"
#include "lane/run/turns/turns.hpp"
#include "lane/run/withheld_keys.hpp"
#include "lane/workspace/transfer/path_rules.hpp"
#include "lane/workspace/transfer/transfer.hpp"
#include "lane/workspace/workspace.hpp"

namespace lanekeep::run {
namespace {

// The task for one of the policy's `setup` lines: with no input and none of the lane's keys, and with setup's
// network as well.
Task setup_task(const Task& task, const std::string& line) {
  Task setup = task;
  setup.command = {"/bin/sh", "-c", line};
  setup.folder = task.repository.worktree;
  setup.streams = {.fds = {-1, task.streams.fds[2], task.streams.fds[2]}, .allow_terminal = false};
  withdraw_keys(setup);
  setup.max_tokens = 0;
  setup.policy.broker.add(task.policy.setup_broker);
  return setup;
}

Result<> setup_went_well(const std::string& line, const RunResult& result) {
  if (!result.faults.empty()) return fail("setup `", line, "` failed: ", result.faults.front());
  if (result.outcome->status == 0) return {};
  Strings denied;
  for (const auto& [to, denial] : result.attempts.denied) denied.push_back(to);
  return fail("setup `", line, "` exited ", result.outcome->status, ", so the command was not run",
              denied.empty()
                  ? ""
                  : concat("; it was denied ", join(denied, ", "), ": see setup.network in the policy"));
}

Result<> check_trace(const Task& task, const wire::Contract& contract) {
  const auto row = std::ranges::find(contract, "trace", &wire::Protection::name);
  if (task.trace != Task::Trace::kYes || task.policy.boundary.effort == wire::Effort::kBestEffort ||
      (row != contract.end() && row->status != wire::Status::kOff))
    return {};
  return fail("this lane cannot be traced: ", row != contract.end() ? row->detail : "its image is too old",
              "; leave out --trace, or add --best-effort");
}

class LaneRun {
 public:
  LaneRun(registry::Registry& registry, Admitted& admitted, Task& task,
          std::unique_ptr<machine::Machine> machine, const Listener& listener, Asker* asker)
      : registry_(registry),
        admitted_(admitted),
        lane_(admitted.lane),
        task_(task),
        machine_(std::move(machine)),
        workspace_(workspace::Workspace::of(lane_)),
        listener_(listener),
        notify_(notices_to(listener)),
        asker_(asker) {}

  Result<Ended> carry_out() {
    auto runs = TRY(prepare_runs());  // The setup's, and then the command's.
    const auto* live = TRY(runs.back().make_live(lane_.files(), task_.publish));
    auto record = TRY(open_record(runs));
    TRY(store_task(lane_, task_));
    // An apply that was cut short must not become part of the baseline.
    TRY(transfer::recover(transfer::journal_for(registry_.state_folder(), lane_.worktree)));
    if (goes_on()) result_.attempts = TRY(earlier_attempts(lane_));
    TRY(workspace_->recover());
    // A new baseline is as fresh as can be.
    if (task_.refresh && (goes_on() || !workspace_->traits().is_copy))
      TRY(workspace_->refresh(task_.policy.boundary, *task_.refresh, notify_));

    debug::log("step", goes_on() ? "load" : "take", " the baseline of ", lane_.worktree);
    auto baseline = TRY(goes_on() ? evidence::Baseline::load(lane_.files().baseline())
                                  : workspace_->take_baseline(task_.repository));
    TRY(hide_more(baseline));
    const BorrowedCaches caches(registry_.state_folder(), task_, lane_.files().home());
    workspace::Session session{*machine_,
                               baseline,
                               task_.policy.boundary,
                               task_.origin,
                               task_.shown_at,
                               task_.policy.carry,
                               goes_on(),
                               notify_,
                               !goes_on() || TRY(git_was_held(lane_)),
                               task_.private_git,
                               task_.changed_before};
    debug::log("step", "prepare the workspace");
    TRY(workspace_->prepare(session));
    TRY(interruption::check());
    for (auto& run : runs) TRY(workspace_->fit(run.plan(), session));
    debug::log("step", "boot the machine ", machine_->name());
    TRY(machine_->boot(runs.back().plan(), lane_.files()));
    debug::log("step", "deliver the files");
    TRY(workspace_->deliver(session));

    const bool writes_origin =
        workspace_->traits().is_checkout && task_.origin == lane_.worktree && !lane_.owned.empty();
    const NotTheProject others(baseline, task_.origin, writes_origin);
    for (auto& run : runs) others.protect(run.plan());
    const PrivateGit private_git{task_, surroundings(), lane_.files(), *workspace_, session};
    TRY(private_git.catch_up());
    TRY(set_up(std::span(runs).first(runs.size() - 1), session, record));

    auto& command = runs.back();
    // The setup may have made files that are to be hidden.
    if (runs.size() > 1) TRY(workspace_->fit(command.plan(), session));
    TRY(workspace_->watch(session, [&](const std::string& text) {
      return call_lane(lane_.files(), {control::kWarn, text}, std::chrono::seconds(5)).map([](auto&&) {});
    }));
    const auto on_history = warnings_on_history(baseline, task_.policy.boundary);
    TRY(await(command, session, record, result_, [&]() -> Result<> {
      note_secret_files(result_.contract, task_, command.plan(), baseline);
      add_caveats(result_.contract, task_.caveats);
      auto warnings = others.warnings(command.plan(), result_.contract);
      warnings.insert(warnings.end(), on_history.begin(), on_history.end());
      TRY(announce(record, std::move(warnings)));
      for (const auto& one : live->publications())
        notify_({concat("its port ", one.port, " is at ", one.url())});
      return Result<>();
    }));
    if (result_.outcome && result_.outcome->ending == wire::Ending::kNotStarted) {
      started_ = false;
      notify_({result_.outcome->reason, Tone::kBad});
      return Ended{result_.outcome->status};
    }
    // `lane stop` repeats its signal, and fetching the work can take longer than it waits.
    const interruption::TermHeld held;
    session.git_is_held = session.git_is_held && holds_git(result_.contract);
    if (task_.refusals_are_notes) note(waive_refusals(record));
    note(private_git.fetch_commits());
    judge(session, others, record);
    debug::log("step", "destroy the machine");
    note(machine_->destroy());
    if (workspace_->traits().is_checkout && !result_.findings.changes.empty())
      note(registry_.supersede_before(lane_));

    Json facts{
        {"provider", machine_->name()}, {"head", baseline.head()}, {"command", {{"argv", task_.command}}}};
    facts["by_products"] = result_.findings.by_products;
    machine_->describe(facts);
    auto manifest = TRY(conclude(lane_, record, result_, facts, listener_));
    return Ended{exit_status(result_), std::move(manifest)};
  }

  [[nodiscard]] bool has_started() const { return started_; }

 private:
  [[nodiscard]] bool goes_on() const { return admitted_.baseline == BaselineChoice::kKeep; }

  [[nodiscard]] Surroundings surroundings() const {
    Surroundings around{lane_.name, {registry_.state_folder()}, lane_.files()};
    if (!task_.run_folder.empty() && !is_within(lane_.worktree, task_.run_folder))
      around.unseen.push_back(task_.run_folder);
    return around;
  }

  Result<> hide_more(const evidence::Baseline& baseline) {
    const auto paths =
        task_.find_more_to_hide ? TRY(task_.find_more_to_hide(baseline, task_.policy.boundary)) : Strings{};
    for (const auto& path : paths) {
      task_.policy.boundary.hide.push_back(path);
      if (task_.as_asked) task_.as_asked->boundary.hide.push_back(path);
    }
    return paths.empty() ? Result<>() : store_task(lane_, task_);
  }

  // All keys are resolved before anything runs. A tree that was set up stays so.
  Result<std::vector<Run>> prepare_runs() const {
    auto command = TRY(Run::prepare(task_, surroundings()));
    TRY(check_no_key_is_copied(task_));
    std::vector<Run> runs;
    if (!admitted_.before || workspace_->traits().starts_afresh) {
      for (const auto& line : task_.policy.setup) {
        const auto setup = setup_task(task_, line);
        runs.push_back(TRY(Run::prepare(setup, surroundings())));
      }
    }
    runs.push_back(std::move(command));
    return runs;
  }

  Result<record::Record> open_record(const std::vector<Run>& runs) const {
    auto redaction = runs.back().redaction();
    if (runs.size() > 1)
      std::ranges::copy(runs.front().redaction().values, std::back_inserter(redaction.values));
    return record::Record::open(registry_, lane_, std::move(redaction));
  }

  // Adds the contract, the outcome, the attempts and any fault to `result`. `on_ready` is called once the
  // contract is in it. Fails only if the command was not let run.
  Result<> await(Run& run, workspace::Session& session, record::Record& record, RunResult& result,
                 const std::function<Result<>()>& on_ready) {
    Recorder recorder(record, result.attempts);
    Requests requests(registry_, record, lane_.name, consequential_keys(task_.policy), asker_, notify_);
    Turns turns(lane_, *workspace_, session, record);
    const auto hear = [&](const Event& given) -> Result<> {
      const auto* seen = std::get_if<record::Event>(&given);
      const Event event = seen != nullptr ? Event(TRY(turns.number(*seen))) : given;
      if (const auto* ready = std::get_if<Ready>(&event)) {
        result.contract = ready->contract;
        TRY(check_trace(task_, result.contract));
        TRY(on_ready());
      }
      auto heard = listener_(event);
      TRY(recorder.take(event));
      return heard;
    };
    const auto [outcome, started, heard] = run.await(*machine_, hear, &requests);
    if (!outcome && !started) return tl::unexpected(outcome.error());
    if (outcome) {
      result.outcome = *outcome;
    } else {
      result.faults.push_back(outcome.error().message);
    }
    const auto finished = recorder.finish().and_then([&] { return turns.finish(); });
    if (const auto& recorded = heard ? finished : heard; !recorded)
      result.faults.push_back(recorded.error().message);
    return {};
  }

  Result<> set_up(std::span<Run> runs, workspace::Session& session, record::Record& record) {
    if (runs.empty()) return {};
    for (std::size_t i = 0; i < runs.size(); ++i) {
      const record::Event starting = record::Setup{task_.policy.setup[i]};
      RunResult result;
      TRY(await(runs[i], session, record, result,
                [&] { return listener_(starting).and_then([&] { return record.audit(starting); }); }));
      session.git_is_held = session.git_is_held && holds_git(result.contract);
      TRY(setup_went_well(task_.policy.setup[i], result));
    }
    const auto changed = TRY(workspace_->settle(session));
    if (!changed.git_reasons.empty())
      return fail("setup crossed the git boundary: ", join(changed.git_reasons, "; "));
    for (const auto& change : changed.changes) {
      notify_(
          {concat("setup ", to_text(change.kind), ' ', change.path, ", which is not counted as the lane's"),
           Tone::kWarning});
    }
    return {};
  }

  Result<> announce(record::Record& record, Strings warnings) {
    TRY(record.audit(record::Start{lane_.name, std::string(machine_->name()), task_.command, lane_.owned,
                                   goes_on(), result_.contract}));
    for (const auto& approval : task_.approvals) TRY(record.audit(record::Answer{approval}));
    TRY(listener_(Opening{lane_, result_.contract, std::move(warnings)}));
    started_ = true;
    return {};
  }

  // As `lane amend --waive-refusals` would, but the calls stay listed.
  Result<> waive_refusals(record::Record& record) {
    auto& attempts = result_.attempts;
    if (attempts.tally.changes == 0) return {};
    TRY(record.audit(record::Waiver{attempts.tally.changes, attempts.tally.subcommands}));
    auto calls = attempts.refusals;
    attempts.waive();
    attempts.refusals = std::move(calls);
    return {};
  }

  void judge(workspace::Session& session, const NotTheProject& others, record::Record& record) {
    debug::log("step", "find the changes");
    auto changes = workspace_->changes(session);
    if (!changes) {
      const auto& why = changes.error().message;
      result_.verdict = {.code = evidence::VerdictCode::kError, .summary = "ERROR: " + why, .reasons = {why}};
      return;
    }
    if (const auto& fault = changes->fault; !fault.empty()) {
      std::erase_if(result_.faults, [&](const std::string& earlier) { return fault.starts_with(earlier); });
      result_.faults.push_back(fault);
    }
    auto& findings = result_.findings = std::move(changes->findings);
    std::erase_if(findings.side_effects, [&](const evidence::SideEffect& effect) {
      return std::ranges::binary_search(task_.side_effects_before, effect);
    });
    if (const auto kept = workspace_->remember(findings, session.baseline); !kept) {
      if (kept.error().code == ENOSPC || kept.error().code == EDQUOT) {
        record.mark_incomplete(kept.error());
      } else {
        notify_({"this lane cannot be undone: " + kept.error().message, Tone::kWarning});
      }
    }
    if (!findings.by_products.empty()) {
      findings.notes.insert(findings.notes.begin(), "INFO: by-products, which are never committed: " +
                                                        transfer::some_of(findings.by_products));
    }
    others.flag(findings);
    for (const auto& move : task_.git_moves_before) std::erase(findings.git_reasons, move);
    if (result_.attempts.moved_git) findings.git_reasons.emplace_back("the git folder was moved");
    result_.verdict = evidence::judge(findings, result_.attempts.tally, {task_.kind, lane_.owned});
    debug::log("ruling", result_.verdict.summary);
    note(store_patch(record, session.baseline, changes->root, result_));
  }

  void note(const Result<>& step) {
    if (!step) result_.faults.push_back(step.error().message);
  }

  registry::Registry& registry_;
  const Admitted& admitted_;
  registry::Lane& lane_;
  Task& task_;
  std::unique_ptr<machine::Machine> machine_;
  std::unique_ptr<workspace::Workspace> workspace_;
  const Listener& listener_;
  Notify notify_;
  Asker* asker_;
  RunResult result_;
  bool started_ = false;
};

// What a new baseline replaces is kept aside until the command has started.
Result<> set_baseline_aside(const registry::LaneFolder& folder) {
  for (const auto& [path, aside] : folder.of_the_baseline()) {
    if (!path_exists(path)) continue;
    TRY(remove_tree(aside));
    if (::rename(path.c_str(), aside.c_str()) != 0) return fail_errno("cannot move ", path);
  }
  return {};
}

void settle_baseline_aside(const registry::LaneFolder& folder, bool started) {
  for (const auto& [path, aside] : folder.of_the_baseline()) {
    if (!path_exists(aside)) continue;
    (void)remove_tree(started ? aside : path);
    if (!started) ::rename(aside.c_str(), path.c_str());
  }
}

// Makes a new lane's work tree, and has the task's paths name the same places there.
Result<> create_workspace(const registry::Lane& lane, Task& task) {
  const auto from = task.repository.worktree;
  task.repository = TRY(workspace::Workspace::of(lane)->create(task.repository, task.policy.boundary));
  if (from == lane.worktree) return {};
  policy::move_paths(task.policy.boundary, from, lane.worktree);
  if (task.as_asked) policy::move_paths(task.as_asked->boundary, from, lane.worktree);
  const auto folder =
      is_within(task.folder, from) ? lane.worktree + task.folder.substr(from.size()) : task.folder;
  task.folder = is_folder(folder) ? folder : lane.worktree;
  return {};
}

// Puts a lane whose command never ran back as it was.
void withdraw(registry::Registry& registry, const Admitted& admitted, bool had_run_folder,
              const Notify& notify) {
  const auto& lane = admitted.lane;
  if (admitted.before) return put_back(registry, *admitted.before, lane);
  for (const auto& file : lane.files().record_files()) ::unlink(file.c_str());
  if (!had_run_folder) ::rmdir(lane.run_folder.c_str());
  (void)remove_lane(registry, lane, notify);
}

}  // namespace

Result<std::unique_ptr<machine::Machine>> machine_for(Task& task, const Listener& listener) {
  // These commands run on the host, wherever the lane is.
  for (const auto* rules : {&task.policy.broker, &task.policy.setup_broker}) {
    for (const auto& secret : rules->secrets) {
      if (secret.commands.empty() || machine::has_guard()) continue;
      return fail("the commands that are given ", secret.name,
                  " run on the host under the guard, which needs Linux; ",
                  "give the key an upstream instead, or leave it out");
    }
  }
  return machine::choose(task.machine, {task.policy.boundary, task.policy.containers, task.origin},
                         notices_to(listener));
}

Result<Ended> run_lane(registry::Registry& registry, Admitted admitted, Task task,
                       std::unique_ptr<machine::Machine> machine, const Listener& listener, Asker* asker) {
  auto& lane = admitted.lane;
  const bool had_run_folder = path_exists(lane.run_folder);
  if (task.origin.empty()) task.origin = task.repository.worktree;
  debug::log("step", "admitted ", lane.name, ", in ", lane.folder);
  if (const auto created = admitted.before ? Result<>() : create_workspace(lane, task); !created) {
    // A branch that was there before is not ours to remove.
    (void)(created.error().code == EEXIST ? registry.remove(lane.name)
                                          : remove_lane(registry, lane, notices_to(listener)));
    return tl::unexpected(created.error());
  }

  const bool renews = admitted.before && admitted.baseline == BaselineChoice::kNew;
  bool started = false;
  auto ended = (renews ? set_baseline_aside(lane.files()) : Result<>()).and_then([&] {
    LaneRun run(registry, admitted, task, std::move(machine), listener, asker);
    auto carried_out = run.carry_out();
    started = run.has_started();
    return carried_out;
  });
  if (renews) settle_baseline_aside(lane.files(), started);
  if (started) {
    constexpr std::uint64_t kQuickToMeasure = 200;  // A larger folder waits until `lane list` asks.
    registry::note_disk_use(registry, lane, kQuickToMeasure);
  } else {
    withdraw(registry, admitted, had_run_folder, notices_to(listener));
  }
  return ended;
}

}  // namespace lanekeep::run
