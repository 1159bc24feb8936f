#include "lane/run/attendant.hpp"

#include <poll.h>

#include "common/host/console.hpp"
#include "common/host/interruption.hpp"
#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"
#include "lane/record/history.hpp"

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

}  // namespace

void Attendant::refusal(std::string_view line) {
  const auto refusal = line.size() <= wire::kLongestRefusal ? wire::decode_refusal(line) : fail("too long");
  Json event{{"type", "git_refusal"}};
  const auto failing_before = attempts_.tally.changes;
  if (refusal) {
    attempts_.add_refusal(*refusal);
    event.update(run::encode(*refusal));
  } else {
    attempts_.tally.add_malformed();
    event["malformed"] = true;
  }
  // A follow-up reads these back, so no flood of other events may crowd them out.
  if (attempts_.tally.changes != failing_before && failing_before < Attempts::kMostListed) {
    return keep_first_fault(record_.audit(std::move(event)));
  }
  note_from_lane(std::move(event));
}

// Without a broker the socket closes, and the lane has no way out.
void Attendant::listener(UniqueFd socket, std::uint16_t port) {
  const auto served = broker_.serve_listener(std::move(socket), port);
  if (!served) console::say("the lane has no network: " + served.error().message, console::Tone::kWarning);
}

void Attendant::connection(UniqueFd socket, std::uint16_t port) {
  (void)broker_.serve_connection(std::move(socket), port);
}

void Attendant::attend(HostStreams& streams) {
  do {
    for (auto& event : broker_.take_events()) on_broker_event(std::move(event));
    auto settled = settle_requests(streams);
    if (!settled) return keep_first_fault(std::move(settled));
  } while (requests_.is_asking() && !signal_is_queued());
}

Result<> Attendant::settle_requests(HostStreams& streams) {
  while (const auto settled = TRY(requests_.poll(streams))) {
    const auto& approval = settled->approval;
    // On record before it takes effect.
    TRY(record_.audit(record::event_for(approval)));
    TRY(broker_.decide(settled->number, for_broker(approval.decision)));
  }
  return {};
}

void Attendant::on_broker_event(Json event) {
  const std::string type = event.value("type", "");
  if (type == "dropped") {
    attempts_.unrecorded += event.value("count", std::uint64_t{0});
    return;
  }
  if (type == "connection" && !event.value("allowed", false) && event.contains("to")) {
    attempts_.add_denial(event);
  } else if (type == "approval_request") {
    const auto effect =
        concat("run `", shell_join(event.value("command", Strings{})), "` with the key ",
               event.value("secret", ""), " (for the lane: any `", event.value("binding", ""), "`)");
    keep_first_fault(requests_.add(event.value("id", std::uint64_t{0}), event.value("secret", ""),
                                   record_.redact(effect)));
  } else if (type == "approval_expired") {
    keep_first_fault(requests_.lapse(event.value("id", std::uint64_t{0})));
  } else if (type == "broker_stopped") {
    console::say("the broker stopped, so the lane has no network: " + event.value("reason", ""),
                 console::Tone::kWarning);
    return keep_first_fault(record_.audit(std::move(event)));
  }
  // These have an allowance of their own, so that a flood of other events cannot hide them.
  if (type == "key_use" && ++key_uses_[event.contains("command") ? 1 : 0] <= kMostEvents) {
    return keep_first_fault(record_.audit(std::move(event)));
  }
  note_from_lane(std::move(event));
}

void Attendant::note_from_lane(Json event) {
  if (events_ >= kMostEvents) {
    ++attempts_.unrecorded;
    return;
  }
  event_bytes_ += to_json_text(event).size();
  events_ = event_bytes_ < kMostEventBytes ? events_ + 1 : kMostEvents;
  keep_first_fault(record_.audit(std::move(event)));
}

Result<> Attendant::finish() {
  for (auto& event : broker_.close()) on_broker_event(std::move(event));
  if (attempts_.unrecorded > 0)
    keep_first_fault(record_.audit({{"type", "dropped"}, {"count", attempts_.unrecorded}}));
  keep_first_fault(record_.output().finish());
  return health_;
}

void Attendant::keep_first_fault(Result<> result) {
  if (health_) health_ = std::move(result);
}

}  // namespace lanekeep::run
