// What a lane's audit log says happened, and adding to it once the lane has ended.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "lane/registry/approvals.hpp"

namespace lanekeep::record {

// Whether the log is intact: nothing in it was edited, cut, or added by anyone but lanekeep. If not, the
// error says where. Every function here that reads or adds to a log asks the same.
Result<> check_log(const registry::Lane& lane);

// A killed lane may have written more than the registry has heard of. That may count against a lane, but
// never for it.
enum class Unvouched { kDropped, kIncluded };

// The events of these types (of all, if none is given), oldest first. Fails if the log is not as it was
// written.
Result<std::vector<nlohmann::ordered_json>> events_of(const registry::Lane& lane, const Strings& types,
                                                      Unvouched unvouched = Unvouched::kDropped);

// An `approval` event, for Record::audit.
nlohmann::ordered_json event_for(const registry::Approval& approval);

// Every answer that concerned the lane, of any class, oldest first; then what is still pending.
Result<std::vector<registry::Approval>> approvals_of(registry::Registry& registry,
                                                     const registry::Lane& lane);

// `step` gets the lane as the registry now has it, may change it, and returns the event. Meanwhile no lane
// starts and nobody else writes to the log. Fails for a running lane, whose own process keeps the log.
using Amendment = std::function<Result<nlohmann::ordered_json>(registry::Lane&)>;
Result<registry::Lane> add_to_log(registry::Registry& registry, const std::string& lane,
                                  const Amendment& step);

// Moves what was added to an otherwise intact log into a file, whose path it returns, and puts that on
// record. Empty if the log was intact.
Result<std::string> mend_log(registry::Registry& registry, const std::string& lane);

// For what is on record elsewhere too: a log that cannot take the event is only warned of.
void mention(registry::Registry& registry, const std::string& lane, const nlohmann::ordered_json& event);

}  // namespace lanekeep::record
