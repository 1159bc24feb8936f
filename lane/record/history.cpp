#include "lane/record/history.hpp"

#include <algorithm>

#include "common/host/digest.hpp"
#include "common/sys/file.hpp"
#include "common/sys/install.hpp"
#include "common/wire/json.hpp"
#include "lane/record/record.hpp"

namespace lanekeep::record {
namespace {

Result<IntactLog> verified_log(const registry::Lane& lane) {
  auto log = read_chain(chain_of(lane));
  if (log) return log;
  return fail("the audit log of ", lane.name, " cannot be trusted: ", log.error().message,
              read_chain(chain_of(lane), Additions::kLeftOut)
                  ? concat("; read it, and set it aside with `lane log ", lane.name, " --mend`")
                  : "");
}

}  // namespace

Result<> check_log(const registry::Lane& lane) {
  TRY(read_chain(chain_of(lane)));
  return {};
}

Result<std::vector<Logged>> history_of(const registry::Lane& lane, Unvouched unvouched) {
  auto lines = TRY(verified_log(lane)).lines;
  if (unvouched == Unvouched::kDropped) lines.resize(lane.audit_length);
  std::vector<Logged> history;
  for (const auto& line : lines) {
    const auto json = TRY(parse_json(line));
    auto event = TRY(decode(json));
    history.push_back({TRY(decoding("event", [&] { return json.value("time", ""); })), std::move(event)});
  }
  return history;
}

Result<std::vector<registry::Approval>> approvals_of(registry::Registry& registry,
                                                     const registry::Lane& lane) {
  std::vector<registry::Approval> approvals;
  for (const auto& [time, event] : TRY(history_of(lane))) {
    const auto* answer = std::get_if<Answer>(&event);
    if (answer == nullptr) continue;
    auto& approval = approvals.emplace_back(answer->approval);
    approval.lane = lane.name;
    if (approval.time.empty()) approval.time = time;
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
    const auto chain = chain_of(lane);
    const auto log = read_chain(chain, Additions::kLeftOut);
    if (!log) return fail("the audit log of ", name, " cannot be mended: ", log.error().message);
    const auto added = TRY(read_file(chain.path, kLongestRecordFile)).substr(log->size);
    const auto digest = sha256_of(added);
    kept = lane.files().audit_addition(digest);
    TRY(write_file_atomic(kept, added));
    if (::truncate(chain.path.c_str(), static_cast<off_t>(log->size)) != 0)
      return fail_errno("cannot shorten ", chain.path);
    return TRY(Record::open(registry, lane, {})).audit(Mended{kept, digest});
  }));
  return kept;
}

void mention(registry::Registry& registry, const std::string& lane, const Event& event,
             const Notify& notify) {
  const auto added = add_to_log(registry, lane, [&](registry::Lane&) { return Result<Event>(event); });
  if (!added) notify({"not added to the audit log: " + added.error().message, Tone::kWarning});
}

}  // namespace lanekeep::record
