#include "lane/gate/checklist.hpp"

#include <array>

#include "common/sys/debug.hpp"
#include "common/sys/quote.hpp"

namespace lanekeep::gate {
namespace {

constexpr std::array kStatusNames{"pass", "fail", "skipped", "shadow", "waived"};
constexpr std::array kStatusMarks{"ok      ", "FAIL    ", "skipped ", "shadow  ", "waived  "};

}  // namespace

bool Checklist::add(const Condition& condition, const Observation& observation, Status if_not) {
  checks.push_back({condition, observation ? Status::kPass : if_not,
                    observation ? *observation : observation.error().message, true});
  debug::log("ruling", "the gate's ", condition.id,
             observation ? " holds: " : " does not hold: ", checks.back().detail);
  return observation.has_value();
}

std::string Checklist::fault() const {
  for (const auto status : {Status::kFail, Status::kSkipped}) {
    for (const auto& check : checks) {
      if (check.status == status)
        return check.detail.empty() ? concat("not shown: ", check.condition.title) : check.detail;
    }
  }
  return {};
}

std::string to_text(const Checklist& checklist) {
  std::string text;
  for (const auto& [condition, status, detail, ran] : checklist.checks) {
    text += concat(
        status == Status::kPass && !ran ? "not run " : kStatusMarks.at(static_cast<std::size_t>(status)),
        condition.title);
    if (!detail.empty()) {
      text +=
          status == Status::kPass ? concat(" (", printable(detail), ')') : "\n          " + printable(detail);
    }
    text += '\n';
  }
  return text;
}

std::vector<record::GateRow> rows_of(const Checklist& checklist) {
  std::vector<record::GateRow> rows;
  rows.reserve(checklist.checks.size());
  for (const auto& [condition, status, detail, ran] : checklist.checks) {
    rows.push_back({std::string(condition.id), std::string(condition.title),
                    kStatusNames.at(static_cast<std::size_t>(status)), detail, ran});
  }
  return rows;
}

}  // namespace lanekeep::gate
