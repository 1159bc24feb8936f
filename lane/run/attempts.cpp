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

void Attempts::add_denial(const Json& event) {
  const std::string to = event.value("to", "");
  const std::string flag = event.value("flag", "");
  const auto what = flag.empty() ? to : "a request to " + to;
  // A lane has few keys, so no flood of destinations can crowd out a refused web tool.
  if (flag.empty() && denied.size() >= kMostListed && !denied.contains(what)) return;
  auto& denial = denied[what];
  denial = {denial.count + 1, event.value("needs", ""), to, flag,
            flag.empty() ? "" : event.value("reason", "")};
}

Result<Attempts> earlier_attempts(const registry::Lane& lane) {
  Attempts attempts;
  bool in_setup = false;
  for (const auto& event :
       TRY(record::events_of(lane, {"setup", "start", "waiver", "connection", "git_refusal", "git_moved"},
                             record::Unvouched::kIncluded))) {
    const std::string type = event.value("type", "");
    if (type == "setup" || type == "start") in_setup = type == "setup";
    if (in_setup) continue;
    if (type == "start" && event.value("baseline", "") == "new") {
      attempts = {};
    } else if (type == "git_moved") {
      attempts.moved_git = true;
    } else if (type == "waiver") {
      attempts.waive();
    } else if (type == "connection" && !event.value("allowed", false) && event.contains("to")) {
      attempts.add_denial(event);
    } else if (type == "git_refusal") {
      const auto refusal = wire::decode_refusal(to_json_text(event));
      refusal ? attempts.add_refusal(*refusal) : attempts.tally.add_malformed();
    }
  }
  return attempts;
}

Json encode(const wire::Refusal& refusal) {
  return parse_json(wire::encode(refusal)).value_or(Json::object());
}

Json encode(const Attempts& attempts) {
  auto calls = Json::array();
  for (const auto& refusal : attempts.refusals) calls.push_back(run::encode(refusal));
  auto denied = Json::array();
  for (const auto& [what, denial] : attempts.denied) {
    denied.push_back({{"to", denial.to}, {"count", denial.count}, {"needs", denial.needs}});
    if (!denial.flag.empty()) denied.back().update({{"flag", denial.flag}, {"reason", denial.reason}});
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
