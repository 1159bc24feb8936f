#include "lane/record/history.hpp"

#include <algorithm>

#include "common/host/console.hpp"
#include "common/host/digest.hpp"
#include "common/sys/file.hpp"
#include "common/sys/install.hpp"
#include "common/wire/json.hpp"
#include "lane/record/record.hpp"

namespace lanekeep::record {
namespace {

Result<IntactLog> read_log(const registry::Lane& lane, Additions additions = Additions::kRejected) {
  return read_chain(chain_of(lane, TRY(state_folder(current_environment()))), additions);
}

Result<IntactLog> verified_log(const registry::Lane& lane) {
  auto log = read_log(lane);
  if (log) return log;
  return fail("the audit log of ", lane.name, " cannot be trusted: ", log.error().message,
              read_log(lane, Additions::kLeftOut)
                  ? concat("; read it, and set it aside with `lane log ", lane.name, " --mend`")
                  : "");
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

Result<> check_log(const registry::Lane& lane) {
  TRY(read_log(lane));
  return {};
}

Result<std::vector<Json>> events_of(const registry::Lane& lane, const Strings& types, Unvouched unvouched) {
  auto lines = TRY(verified_log(lane)).lines;
  if (unvouched == Unvouched::kDropped) lines.resize(lane.audit_length);
  std::vector<Json> events;
  for (const auto& line : lines) {
    const auto is_of = [&](const std::string& type) {
      return contains(line, concat(R"("type":")", type, '"'));
    };
    if (!types.empty() && std::ranges::none_of(types, is_of)) continue;
    events.push_back(TRY(parse_json(line)));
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
    TRY(verified_log(lane));
    auto record = TRY(Record::open(registry, lane, {}));
    return record.audit(TRY(step(lane)));
  }));
  return lane;
}

Result<std::string> mend_log(registry::Registry& registry, const std::string& name) {
  std::string kept;
  TRY(registry.database().transaction([&]() -> Result<> {
    auto lane = TRY(registry.find(name));
    if (lane.state == registry::State::kRunning) return fail(name, " is running");
    if (check_log(lane)) return {};
    const auto chain = chain_of(lane, registry.state_folder());
    const auto log = read_chain(chain, Additions::kLeftOut);
    if (!log) return fail("the audit log of ", name, " cannot be mended: ", log.error().message);
    const auto added = TRY(read_file(chain.path, kLongestRecordFile)).substr(log->size);
    const auto digest = sha256_of(added);
    kept = concat(registry.folder_of(name), "/audit.added.", digest.substr(0, 12));
    TRY(write_file_atomic(kept, added));
    if (::truncate(chain.path.c_str(), static_cast<off_t>(log->size)) != 0)
      return fail_errno("cannot shorten ", chain.path);
    return TRY(Record::open(registry, lane, {}))
        .audit({{"type", "mended"}, {"file", kept}, {"digest", digest}});
  }));
  return kept;
}

void mention(registry::Registry& registry, const std::string& lane, const Json& event) {
  const auto added = add_to_log(registry, lane, [&](registry::Lane&) { return Result<Json>(event); });
  if (!added) console::say("not added to the audit log: " + added.error().message, console::Tone::kWarning);
}

}  // namespace lanekeep::record
