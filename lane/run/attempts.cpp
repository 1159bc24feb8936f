#include "lane/run/attempts.hpp"

#include "common/wire/json.hpp"
#include "lane/record/history.hpp"

namespace lanekeep::run {

void Attempts::add_refusal(const wire::Refusal& refusal) {
  const auto before = tally;
  tally.add(refusal);
  const auto of_its_kind = tally.changes != before.changes ? tally.changes
                           : tally.reads != before.reads   ? tally.reads
                                                           : tally.elsewhere;
  if (of_its_kind <= kMostListed) refusals.push_back(refusal);
}

void Attempts::waive() {
  waived += std::exchange(tally.changes, 0);
  tally.subcommands.clear();
  std::erase_if(refusals,
                [](const wire::Refusal& refusal) { return !refusal.read_intent && !refusal.elsewhere; });
}

void Attempts::add_denial(const record::Connection& connection) {
  const auto& to = connection.to;
  const auto& flag = connection.flag;
  const auto what = flag.empty() ? to : "a request to " + to;
  // A lane has few keys, so no flood of destinations can crowd out a refused web tool.
  if (flag.empty() && denied.size() >= kMostListed && !denied.contains(what)) return;
  auto& denial = denied[what];
  denial = {denial.count + 1, connection.needs, to, flag, connection.needs.empty() ? connection.reason : ""};
}

void Attempts::add(const record::Event& event) {
  std::visit(record::Each{[&](const record::GitRefusal& refused) {
                            refused.call ? add_refusal(*refused.call) : tally.add_malformed();
                          },
                          [&](const record::Connection& connection) {
                            if (!connection.allowed && !connection.to.empty()) add_denial(connection);
                          },
                          [&](const record::GitMoved&) { moved_git = true; },
                          [&](const record::Waiver&) { waive(); }, [](const auto&) {}},
             event);
}

Result<Attempts> earlier_attempts(const registry::Lane& lane) {
  Attempts attempts;
  bool in_setup = false;
  for (const auto& [time, event] : TRY(record::history_of(lane, record::Unvouched::kIncluded))) {
    if (std::holds_alternative<record::Setup>(event)) in_setup = true;
    if (const auto* start = std::get_if<record::Start>(&event)) {
      in_setup = false;
      if (!start->keeps_baseline) attempts = {};
    }
    if (!in_setup) attempts.add(event);
  }
  return attempts;
}

bool holds_git(const wire::Contract& contract) {
  const auto row = std::ranges::find(contract, "git", &wire::Protection::name);
  return row != contract.end() && row->status == wire::Status::kEnforced;
}

Result<bool> git_was_held(const registry::Lane& lane) {
  bool held = true;
  for (const auto& start :
       record::all<record::Start>(TRY(record::history_of(lane, record::Unvouched::kIncluded))))
    held = holds_git(start.contract) && (held || !start.keeps_baseline);
  return held;
}

Json encode(const Attempts& attempts) {
  auto calls = Json::array();
  for (const auto& refusal : attempts.refusals) calls.push_back(record::encode_call(refusal));
  auto denied = Json::array();
  for (const auto& [what, denial] : attempts.denied) {
    denied.push_back({{"to", denial.to}, {"count", denial.count}, {"needs", denial.needs}});
    if (!denial.flag.empty()) denied.back()["flag"] = denial.flag;
    if (!denial.reason.empty()) denied.back()["reason"] = denial.reason;
  }
  const auto& tally = attempts.tally;
  return {{"refusals",
           {{"changes", tally.changes},
            {"reads", tally.reads},
            {"elsewhere", tally.elsewhere},
            {"waived", attempts.waived},
            {"calls", calls}}},
          {"denied", denied},
          {"unrecorded", attempts.unrecorded}};
}

}  // namespace lanekeep::run
