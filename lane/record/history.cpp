#include "lane/record/history.hpp"

#include <algorithm>

#include "common/host/console.hpp"
#include "common/sys/file.hpp"
#include "common/wire/json.hpp"
#include "lane/record/record.hpp"

namespace lanekeep::record {
namespace {

Result<std::string> verified_log(const registry::Lane& lane, Tail tail) {
  auto text = TRY(read_audit(lane));
  if (const auto intact = verify_audit(text, {lane.audit_head, lane.audit_length}, tail); !intact) {
    return fail("the audit log of ", lane.name, " cannot be trusted: ", intact.error().message);
  }
  return text;
}

template <typename Enum>
Enum named(const Json& name, Enum last) {
  for (int value = 0; value <= static_cast<int>(last); ++value) {
    if (name.get_ref<const std::string&>() == to_text(static_cast<Enum>(value)))
      return static_cast<Enum>(value);
  }
  throw std::invalid_argument("unknown value " + to_json_text(name));
}

}  // namespace

Result<std::vector<Json>> events_of(const registry::Lane& lane, const Strings& types, Unvouched unvouched) {
  auto lines = split(TRY(verified_log(lane, Tail::kPossible)), '\n');
  if (unvouched == Unvouched::kDropped) lines.resize(lane.audit_length);
  std::vector<Json> events;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const auto& line = lines[i];
    const auto is_of = [&](const std::string& type) {
      return contains(line, concat(R"("type":")", type, '"'));
    };
    if (!types.empty() && std::ranges::none_of(types, is_of)) continue;
    auto event = parse_json(line);
    // The kill may have cut the last line short.
    if (i < lane.audit_length || (event && event->is_object())) events.push_back(TRY(std::move(event)));
  }
  return events;
}

Json event_for(const registry::Approval& approval) {
  return {{"type", "approval"},
          {"class", to_text(approval.kind)},
          {"subject", approval.subject},
          {"digest", approval.digest},
          {"content", approval.content},
          {"decision", to_text(approval.decision)},
          {"who", approval.who},
          {"when", approval.time},
          {"consequential", approval.consequential},
          {"rollback", approval.rollback}};
}

Result<std::vector<registry::Approval>> approvals_of(registry::Registry& registry,
                                                     const registry::Lane& lane) {
  std::vector<registry::Approval> approvals;
  for (const auto& event : TRY(events_of(lane, {"approval"}))) {
    approvals.push_back(TRY(decoding("approval", [&] {
      return registry::Approval{.kind = named(event.at("class"), registry::ApprovalClass::kCorrection),
                                .subject = event.value("subject", ""),
                                .digest = event.value("digest", ""),
                                .content = event.value("content", ""),
                                .decision = named(event.at("decision"), registry::Decision::kLapsed),
                                .who = event.value("who", ""),
                                .time = event.value("when", event.value("time", "")),
                                .rollback = event.value("rollback", ""),
                                .lane = lane.name,
                                .consequential = event.value("consequential", false)};
    })));
  }
  for (auto& pending : TRY(registry::pending_for(registry, lane))) approvals.push_back(std::move(pending));
  return approvals;
}

Result<registry::Lane> add_to_log(registry::Registry& registry, const std::string& name,
                                  const Amendment& step) {
  registry::Lane lane;
  TRY(registry.database().transaction([&]() -> Result<> {
    lane = TRY(registry.find(name));
    if (lane.state == registry::State::kRunning) return fail(name, " is running");
    TRY(verified_log(lane, Tail::kNone));
    auto record = TRY(Record::open(registry, lane, {}));
    return record.audit(TRY(step(lane)));
  }));
  return lane;
}

void mention(registry::Registry& registry, const std::string& lane, const Json& event) {
  const auto added = add_to_log(registry, lane, [&](registry::Lane&) { return Result<Json>(event); });
  if (!added) console::say("not added to the audit log: " + added.error().message, console::Tone::kWarning);
}

}  // namespace lanekeep::record
