#include "vmctl/run/sightings.hpp"

#include "common/wire/json.hpp"

namespace lanekeep::run {

void Sightings::add_refusal(const wire::Refusal& refusal) {
  const auto before = tally;
  tally.add(refusal);
  const auto of_its_kind = tally.changes != before.changes ? tally.changes
                           : tally.reads != before.reads   ? tally.reads
                                                           : tally.elsewhere;
  if (of_its_kind <= kMostListed) refusals.push_back(refusal);
}

void Sightings::add_denial(const std::string& destination, const std::string& needs) {
  if (denied.size() >= kMostListed && !denied.contains(destination)) return;
  auto& denial = denied[destination];
  denial = {denial.count + 1, needs};
}

Json encode(const wire::Refusal& refusal) {
  return parse_json(wire::encode(refusal)).value_or(Json::object());
}

Json encode(const Sightings& sightings) {
  auto calls = Json::array();
  for (const auto& refusal : sightings.refusals) calls.push_back(run::encode(refusal));
  auto denied = Json::array();
  for (const auto& [to, denial] : sightings.denied) {
    denied.push_back({{"to", to}, {"count", denial.count}, {"needs", denial.needs}});
  }
  const auto& tally = sightings.tally;
  return {{"refusals",
           {{"changes", tally.changes},
            {"reads", tally.reads},
            {"elsewhere", tally.elsewhere},
            {"calls", calls}}},
          {"denied", denied},
          {"unrecorded", sightings.unrecorded}};
}

}  // namespace lanekeep::run
