// One command of a lane, with a broker that ends when it does: a setup command, or the agent's.
#pragma once

#include "lane/machine/machine.hpp"
#include "lane/run/attendant.hpp"
#include "lane/run/run_result.hpp"
#include "lane/run/task.hpp"

namespace lanekeep::run {

class Step {
 public:
  // Resolves the task's keys, and makes its plan. Nothing runs yet.
  static Result<Step> prepare(const registry::Registry& registry, const registry::Lane& lane,
                              const Task& task);

  wire::Plan& plan() { return plan_; }
  [[nodiscard]] const envscrub::RedactionRules& redaction() const { return redaction_; }

  // Adds the contract, the outcome, the attempts and any fault to `result`. `on_ready` is called once the
  // contract is in it. Fails only if the command was not let run.
  Result<> run(provider::Site& site, record::Record& record, Requests requests, RunResult& result,
               const std::function<Result<>()>& on_ready);

 private:
  Step() = default;

  std::unique_ptr<broker::Broker> broker_;
  wire::Plan plan_;
  envscrub::RedactionRules redaction_;
  StreamChoice streams_;
};

// The task that runs one of the policy's `setup` lines: with no input and none of the lane's keys, and with
// setup's network as well.
Task setup_task(const Task& task, const std::string& line);

}  // namespace lanekeep::run
