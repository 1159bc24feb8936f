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

void Attempts::add_denial(const std::string& destination, const std::string& needs) {
  if (denied.size() >= kMostListed && !denied.contains(destination)) return;
  auto& denial = denied[destination];
  denial = {denial.count + 1, needs};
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
      attempts.add_denial(event.value("to", ""), event.value("needs", ""));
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
  for (const auto& [to, denial] : attempts.denied) {
    denied.push_back({{"to", to}, {"count", denial.count}, {"needs", denial.needs}});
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
