#include "lane/run/run.hpp"

#include <poll.h>

#include <algorithm>

#include "common/host/interruption.hpp"
#include "common/sys/debug.hpp"
#include "common/wire/json.hpp"
#include "lane/relay/relay.hpp"
#include "lane/run/debugging.hpp"
#include "lane/run/planning.hpp"
#include "lane/run/withheld_keys.hpp"

namespace lanekeep::run {
namespace {

bool signal_is_queued() {
  pollfd queue{interruption::fd(), POLLIN};
  return ::poll(&queue, 1, 0) > 0;
}

broker::Decision for_broker(registry::Decision decision) {
  if (decision == registry::Decision::kYes) return broker::Decision::kOnce;
  return decision == registry::Decision::kYesForLane ? broker::Decision::kForLane : broker::Decision::kNo;
}

// Stands between the channel and the broker, and turns what either says into events.
class EventSource final : public Observer {
 public:
  // `broker` and `requests` may be null.
  EventSource(const machine::Machine& machine, broker::Broker* broker, Requests* requests,
              const Listener& listener)
      : machine_(machine), broker_(broker), requests_(requests), listener_(listener) {}

  Result<> ready(const wire::Contract& contract) override {
    auto whole = machine_.contract();
    whole.insert(whole.end(), contract.begin(), contract.end());
    const Event event = Ready{std::move(whole)};
    log_for_debugging(event);
    TRY(listener_(event));
    started = true;
    return {};
  }

  void output(std::uint32_t stream, std::string_view bytes) override { tell(Output{stream, bytes}); }

  void refusal(std::string_view line) override {
    record::GitRefusal event;
    if (auto call = line.size() <= wire::kLongestRefusal ? wire::decode_refusal(line) : fail("too long"))
      event.call = std::move(*call);
    tell(record::Event(std::move(event)));
  }

  // Without a broker the socket closes, and the lane has no way out.
  void listener(UniqueFd socket, std::uint16_t port) override {
    const auto served = broker_ != nullptr ? broker_->serve_listener(std::move(socket), port) : Result<>();
    if (!served) tell(Notice{"the lane has no network: " + served.error().message, Tone::kWarning});
  }

  void connection(UniqueFd socket, std::uint16_t port) override {
    if (broker_ != nullptr) (void)broker_->serve_connection(std::move(socket), port);
  }

  [[nodiscard]] int watched_fd() const override { return broker_ != nullptr ? broker_->event_fd() : -1; }
  [[nodiscard]] bool is_waiting() const override { return requests_ != nullptr && !requests_->empty(); }

  void attend(HostStreams& streams) override {
    do {
      pass_on(broker_->take_events());
      if (requests_ == nullptr) return;
      if (auto settled = settle_requests(streams); !settled) return keep_first_fault(std::move(settled));
    } while (requests_->is_asking() && !signal_is_queued());
  }

  void close_broker() {
    if (broker_ != nullptr) pass_on(broker_->close());
  }

  void tell(const Event& event) {
    log_for_debugging(event);
    keep_first_fault(listener_(event));
  }

  bool started = false;
  Result<> heard;

 private:
  void pass_on(const std::vector<Json>& from_broker) {
    for (const auto& json : from_broker) {
      const auto event = record::decode(json);
      if (!event) return keep_first_fault(tl::unexpected(event.error()));
      if (requests_ != nullptr) keep_first_fault(requests_->follow(*event));
      tell(*event);
    }
  }

  Result<> settle_requests(HostStreams& streams) {
    while (const auto settled = TRY(requests_->poll(streams))) {
      // On record before it takes effect.
      TRY(listener_(record::Event(record::Answer{settled->approval})));
      TRY(broker_->decide(settled->number, for_broker(settled->approval.decision)));
    }
    return {};
  }

  void keep_first_fault(Result<> result) {
    if (heard) heard = std::move(result);
  }

  const machine::Machine& machine_;
  broker::Broker* broker_;
  Requests* requests_;
  const Listener& listener_;
};

}  // namespace

Result<Run> Run::prepare(const Task& task, const Surroundings& surroundings) {
  const auto environment = current_environment();
  broker::Setting setting{.rules = task.policy.broker,
                          .worktree = task.repository.worktree,
                          .unseen = surroundings.unseen,
                          .redact = task.policy.redact,
                          .writable = task.policy.boundary.write};
  setting.withheld = known_secrets(task);
  if (const auto& folder = surroundings.folder) {
    setting.scratch = folder->root();
    setting.writable.push_back(folder->home());
  }
  Run run;
  TRY(keep_out_of_debug_log({.patterns = task.policy.redact}));
  debug::log("step", "open the broker, and make the plan");
  run.broker_ = TRY(broker::Broker::open(setting));
  run.plan_ = TRY(make_plan(task, surroundings.lane, surroundings.unseen, environment, *run.broker_));
  run.redaction_ = redaction_rules(task, environment, *run.broker_);
  TRY(keep_out_of_debug_log(run.redaction_));
  run.streams_ = task.streams;
  return run;
}

Run Run::unguarded(wire::Plan plan, const StreamChoice& streams) {
  Run run;
  run.plan_ = std::move(plan);
  run.plan_.guarded = false;
  run.streams_ = streams;
  return run;
}

Ending Run::await(machine::Machine& machine, const Listener& listener, Requests* requests) {
  auto plan = plan_;
  debug::log("step", "run on the machine ", machine.name(), ": ", join(plan.command, " "));
  auto supervisor = machine.exec(plan);
  if (!supervisor) return {tl::unexpected(supervisor.error())};
  EventSource source(machine, broker_.get(), requests, listener);
  auto outcome = relay(std::move(*supervisor), std::move(plan), source, streams_).map_error([&](Error error) {
    return machine.explain(std::move(error));
  });
  if (outcome && outcome->ending == wire::Ending::kGitMoved)
    source.tell(record::Event(record::GitMoved{outcome->reason}));
  debug::log("step",
             outcome ? concat("the command ended with status ", outcome->status) : outcome.error().message);
  source.close_broker();
  return {std::move(outcome), source.started, std::move(source.heard)};
}

}  // namespace lanekeep::run
