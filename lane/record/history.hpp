// What a lane's audit log says happened, and adding to it once the lane has ended.
#pragma once

#include "common/host/notice.hpp"
#include "lane/record/events.hpp"
#include "lane/registry/approvals.hpp"

namespace lanekeep::record {

// Whether the log is intact: nothing in it was edited, cut, or added by anyone but lanekeep. If not, the
// error says where. Every function here that reads or adds to a log asks the same.
Result<> check_log(const registry::Lane& lane);

// A killed lane may have written more than the registry has heard of. That may count against a lane, but
// never for it.
enum class Unvouched { kDropped, kIncluded };

struct Logged {
  std::string time;
  Event event;
};

// Oldest first. Fails if the log is not as it was written.
Result<std::vector<Logged>> history_of(const registry::Lane& lane, Unvouched unvouched = Unvouched::kDropped);

// Those of one kind.
template <typename Kind>
std::vector<Kind> all(const std::vector<Logged>& history) {
  std::vector<Kind> events;
  for (const auto& logged : history) {
    if (const auto* event = std::get_if<Kind>(&logged.event)) events.push_back(*event);
  }
  return events;
}

// The last of its kind, or else a blank one.
template <typename Kind>
Kind latest(const std::vector<Logged>& history) {
  const auto events = all<Kind>(history);
  return events.empty() ? Kind{} : events.back();
}

// Every answer that concerned the lane, of any class, oldest first; then what is still pending.
Result<std::vector<registry::Approval>> approvals_of(registry::Registry& registry,
                                                     const registry::Lane& lane);

// `step` gets the lane as the registry now has it, may change it, and returns the event. Meanwhile no lane
// starts and nobody else writes to the log. Fails for a running lane, whose own process keeps the log.
using Amendment = std::function<Result<Event>(registry::Lane&)>;
Result<registry::Lane> add_to_log(registry::Registry& registry, const std::string& lane,
                                  const Amendment& step);

// Moves what was added to an otherwise intact log into a file, whose path it returns, and puts that on
// record. Empty if the log was intact.
Result<std::string> mend_log(registry::Registry& registry, const std::string& lane);

// For what is on record elsewhere too: a log that cannot take the event is only warned of.
void mention(registry::Registry& registry, const std::string& lane, const Event& event, const Notify& notify);

}  // namespace lanekeep::record
