// What a gate found, one condition a line.
#pragma once

#include "common/sys/result.hpp"
#include "lane/record/events.hpp"

namespace lanekeep::gate {

enum class Status {
  kPass,
  kFail,
  kSkipped,  // An earlier failure left nothing to check.
  kShadow,   // It failed, and is only reported.
  kWaived,   // It failed, and the operator has accepted that.
};

struct Condition {
  std::string_view id;
  std::string_view title;
};

// What was seen where a condition holds; else why it does not, and the fix.
using Observation = Result<std::string>;

struct Check {
  Condition condition;
  Status status = Status::kSkipped;
  std::string detail;
  bool ran = false;
};

struct Checklist {
  std::vector<Check> checks;

  // Returns whether the condition holds.
  bool add(const Condition& condition, const Observation& observation, Status if_not = Status::kFail);
  // The condition holds because there was no command to run.
  void add_not_run(const Condition& condition, std::string why) {
    checks.push_back({condition, Status::kPass, std::move(why)});
  }
  void skip(const Condition& condition) { checks.push_back({condition}); }
  [[nodiscard]] bool passed() const { return fault().empty(); }
  // What is wrong with the first condition that does not hold.
  [[nodiscard]] std::string fault() const;
};

// Safe for a terminal.
std::string to_text(const Checklist& checklist);
// As the audit log and --json have them.
std::vector<record::GateRow> rows_of(const Checklist& checklist);

inline std::string abbreviated(const std::string& id) { return id.substr(0, 12); }

}  // namespace lanekeep::gate
