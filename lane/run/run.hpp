// The one way to run a command: a lane's, a follow-up's, a setup line, the gate's tests, `lane vm exec`.
// It trusts the task, which the operator has approved, and nothing that the command says.
#pragma once

#include <future>
#include "broker/broker.hpp"
#include "common/wire/outcome.hpp"
#include "envscrub/redactor.hpp"
#include "lane/machine/machine.hpp"
#include "lane/run/events.hpp"
#include "lane/run/live.hpp"
#include "lane/run/requests.hpp"
#include "lane/run/task.hpp"

namespace lanekeep::run {

// The host's folders that have to do with the lane. A command outside any lane has none.
struct Surroundings {
  std::string lane;
  Strings unseen;
  std::optional<registry::LaneFolder> folder;
};

struct Ending {
  Result<wire::Outcome> outcome;  // A failure where the command never ran, or was lost.
  bool started = false;
  Result<> heard;  // The listener's first failure after the start.
};

// A command that is ready to run, with a broker that ends when it does.
class Run {
 public:
  // Resolves the task's keys, keeps them from the command, and makes its plan. Nothing runs yet.
  static Result<Run> prepare(const Task& task, const Surroundings& surroundings = {});
  // For the operator's own command in a VM, which has no guard and no broker.
  static Run unguarded(wire::Plan plan, const StreamChoice& streams);

  // To adjust before `await`.
  wire::Plan& plan() { return plan_; }
  // What must not be stored of its events and output.
  [[nodiscard]] const envscrub::RedactionRules& redaction() const { return redaction_; }
  // The host's variables that hold a key or the operator's proxy, under whatever name.
  [[nodiscard]] Strings withheld_variables() const {
    return broker_ ? broker_->withheld_variables() : Strings{};
  }

  // Lets the operator reach into the lane while this command runs. Its ports are listened on from now.
  Result<const Live*> make_live(const registry::LaneFolder& folder, const Strings& publications);

  // Runs it to its end, once, and tells `listener` of each event. `requests` may be null where the task has
  // no key on demand.
  Ending await(machine::Machine& machine, const Listener& listener, Requests* requests = nullptr);

 private:
  Run() = default;

  std::unique_ptr<broker::Broker> broker_;
  std::unique_ptr<Live> live_;
  wire::Plan plan_;
  envscrub::RedactionRules redaction_;
  StreamChoice streams_;
  bool expects_patch_ = false;
  std::future<void> libgit2_;
};

}  // namespace lanekeep::run
