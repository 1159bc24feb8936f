#include "lane/run/step.hpp"

#include <algorithm>

#include "common/sys/path.hpp"
#include "common/wire/json.hpp"
#include "lane/run/planning.hpp"
#include "lane/run/withheld_keys.hpp"

namespace lanekeep::run {

Result<Step> Step::prepare(const registry::Registry& registry, const registry::Lane& lane, const Task& task) {
  const auto folder = registry.folder_of(lane.name);
  Strings unseen{registry.state_folder()};
  if (!task.run_folder.empty() && !is_within(lane.worktree, task.run_folder))
    unseen.push_back(task.run_folder);
  auto writable = task.policy.boundary.write;
  writable.push_back(folder + "/home");

  const auto environment = current_environment();
  Step step;
  step.broker_ = TRY(broker::Broker::open({.rules = task.policy.broker,
                                           .worktree = lane.worktree,
                                           .unseen = unseen,
                                           .redact = task.policy.redact,
                                           .scratch = folder,
                                           .writable = std::move(writable)}));
  step.plan_ = TRY(make_plan(task, lane.name, std::move(unseen), environment, *step.broker_));
  step.redaction_ = redaction_rules(task, environment, *step.broker_);
  const auto keys = places_of_keys(task, environment);
  TRY(check_none_is_copied(task, keys.files));
  for (const auto& name : keys.variables) step.plan_.environment.erase(name);
  auto& hidden = step.plan_.unseen;
  for (const auto& file : keys.files) {
    if (std::ranges::count(hidden, file) == 0) hidden.push_back(file);
  }
  step.redaction_.values.insert(step.redaction_.values.end(), keys.values.begin(), keys.values.end());
  step.streams_ = task.streams;
  return step;
}

Result<> Step::run(provider::Site& site, record::Record& record, Requests requests, RunResult& result,
                   const std::function<Result<>()>& on_ready) {
  bool started = false;
  Attendant attendant(record, *broker_, std::move(requests), result.attempts,
                      [&](const wire::Contract& contract) {
                        result.contract = site.contract();
                        result.contract.insert(result.contract.end(), contract.begin(), contract.end());
                        auto ready = on_ready();
                        started = ready.has_value();
                        return ready;
                      });
  const auto outcome = relay(TRY(site.start_supervisor()), site.adapt(plan_), attendant, streams_);
  if (outcome) {
    result.outcome = *outcome;
  } else if (started) {
    result.faults.push_back(site.explain(outcome.error()).message);
  } else {
    return tl::unexpected(site.explain(outcome.error()));
  }
  if (outcome && outcome->ending == wire::Ending::kGitMoved) {
    result.attempts.moved_git = true;
    const auto recorded = record.audit({{"type", "git_moved"}, {"reason", outcome->reason}});
    if (!recorded) result.faults.push_back(recorded.error().message);
  }
  if (const auto recorded = attendant.finish(); !recorded) result.faults.push_back(recorded.error().message);
  return {};
}

Task setup_task(const Task& task, const std::string& line) {
  Task setup = task;
  setup.command = {"/bin/sh", "-c", line};
  setup.folder = task.repository.worktree;
  setup.streams = {.fds = {-1, STDERR_FILENO, STDERR_FILENO}, .allow_terminal = false};
  withdraw_keys(setup);
  setup.policy.broker.add(task.policy.setup_broker);
  return setup;
}

}  // namespace lanekeep::run
