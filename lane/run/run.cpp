#include "lane/run/run.hpp"

#include <poll.h>

#include <algorithm>

#include "broker/destination.hpp"
#include "broker/narrowing.hpp"
#include "common/host/interruption.hpp"
#include "common/sys/debug.hpp"
#include "common/wire/json.hpp"
#include "evidence/git/libgit2.hpp"
#include "evidence/tree/files.hpp"
#include "lane/relay/relay.hpp"
#include "lane/run/debugging.hpp"
#include "lane/run/planning.hpp"
#include "lane/run/withheld_keys.hpp"

namespace lanekeep::run {
namespace {

constexpr std::chrono::milliseconds kOneLookup{200};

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
  // `broker`, `requests` and `live` may be null.
  EventSource(const machine::Machine& machine, broker::Broker* broker, Requests* requests, Live* live,
              const Listener& listener)
      : machine_(machine), broker_(broker), requests_(requests), live_(live), listener_(listener) {}

  Result<> ready(const wire::Contract& contract) override {
    auto whole = machine_.contract();
    whole.insert(whole.end(), contract.begin(), contract.end());
    if (live_ != nullptr) TRY(live_->admit(contract));
    if (const auto narrowed =
            broker_ != nullptr ? broker::narrowed_destinations(broker_->rules()) : Strings{};
        !narrowed.empty()) {
      whole.push_back({"requests", wire::Status::kEnforced, "broker",
                       "only the listed methods and paths; TLS is opened with the lane's own authority for " +
                           join(narrowed, ", ")});
    }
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

  void exec(std::string_view payload) override {
    const auto next = [&] { return std::string(evidence::take_until(payload, '\0')); };
    constexpr std::size_t kLongestExec = std::size_t{32} << 10;
    payload = payload.substr(0, kLongestExec);
    auto words = std::ranges::count(payload, '\0') + 1;
    record::Exec event{.pid = parse_number(next()).value_or(0),
                       .parent = parse_number(next()).value_or(0),
                       .is_whole = next() == "1"};
    event.cwd = next();
    event.program = next();
    for (words -= 5; words > 0; --words) event.argv.push_back(next());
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

  // By the rules alone: no query leaves the host.
  std::vector<std::uint16_t> ports_at(std::string_view name) override {
    const auto host = broker::normalise_host(name);
    auto ports = host && broker_ != nullptr ? broker_->ports_at(*host) : std::vector<std::uint16_t>{};
    // One lookup is a query for each kind of address.
    const auto now = std::chrono::steady_clock::now();
    if (!ports.empty() || (name == last_denied_name_ && now - last_denied_at_ < kOneLookup)) return ports;
    last_denied_name_ = name;
    last_denied_at_ = now;
    tell(record::Event(record::Connection{.to = host.value_or(std::string(name.substr(0, 253))),
                                          .reason = "the lane looked up this name, which is not allowed",
                                          .needs = host ? broker::Destination{*host}.text() : ""}));
    return ports;
  }

  void direct_connection(UniqueFd socket, std::string_view to) override {
    if (broker_ != nullptr) (void)broker_->serve_direct_connection(std::move(socket), std::string(to));
  }

  void direct_listener(UniqueFd socket, std::string_view to) override {
    if (broker_ != nullptr) (void)broker_->serve_direct_listener(std::move(socket), std::string(to));
  }

  void starting(Running& lane) override {
    if (live_ == nullptr) return;
    live_->begin(lane, [this](const Event& event) {
      log_for_debugging(event);
      auto result = listener_(event);
      keep_first_fault(result);
      return result;
    });
  }

  void running() override {
    if (live_ != nullptr) live_->running();
  }

  void watch(std::vector<pollfd>& watched) const override {
    if (live_ != nullptr) live_->watch(watched);
  }

  void serve(std::span<const pollfd> polled) override { live_->serve(polled); }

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
    if (const auto* seen = std::get_if<record::Event>(&event); seen != nullptr && live_ != nullptr)
      live_->follow(*seen);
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
      // Whoever listens has taken its checkpoint.
      if (const auto* turn = std::get_if<record::Turn>(&*event)) (void)broker_->release(turn->request);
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
  Live* live_;
  std::string last_denied_name_;
  std::chrono::steady_clock::time_point last_denied_at_;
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
  setting.max_tokens = task.max_tokens;
  if (task.max_tokens > 0 && std::ranges::none_of(setting.rules.secrets, &broker::Secret::is_for_a_model)) {
    return fail(
        "--max-tokens cannot be kept, since the broker does not see this lane's model; use a preset with "
        "an API key or a ChatGPT sign-in, or leave it out");
  }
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
  run.plan_.trace = task.trace != Task::Trace::kNo;
  run.streams_ = task.streams;
  run.plan_.hand_over_terminal = task.streams.detaching != Detaching::kNever;
  // At a terminal, the first screen is worth more than the last few milliseconds.
  run.expects_patch_ = !task.policy.own.empty() && !run.plan_.hand_over_terminal;
  return run;
}

Run Run::unguarded(wire::Plan plan, const StreamChoice& streams) {
  Run run;
  run.plan_ = std::move(plan);
  run.plan_.guarded = false;
  run.streams_ = streams;
  return run;
}

Result<const Live*> Run::make_live(const registry::LaneFolder& folder, const Strings& publications) {
  live_ = std::make_unique<Live>(plan_.lane, folder, *broker_);
  TRY(live_->publish_at_start(publications));
  return live_.get();
}

Ending Run::await(machine::Machine& machine, const Listener& listener, Requests* requests) {
  auto plan = plan_;
  debug::log("step", "run on the machine ", machine.name(), ": ", join(plan.command, " "));
  auto supervisor = machine.exec(plan);
  if (!supervisor) return {tl::unexpected(supervisor.error())};
  if (expects_patch_) libgit2_ = evidence::load_libgit2_meanwhile();
  EventSource source(machine, broker_.get(), requests, live_.get(), listener);
  auto outcome = relay(std::move(*supervisor), std::move(plan), source, streams_).map_error([&](Error error) {
    return machine.explain(std::move(error));
  });
  if (live_) live_->end();
  if (outcome && outcome->ending == wire::Ending::kGitMoved)
    source.tell(record::Event(record::GitMoved{outcome->reason}));
  debug::log("step",
             outcome ? concat("the command ended with status ", outcome->status) : outcome.error().message);
  source.close_broker();
  return {std::move(outcome), source.started, std::move(source.heard)};
}

}  // namespace lanekeep::run
