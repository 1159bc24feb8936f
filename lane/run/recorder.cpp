#include "lane/run/recorder.hpp"

#include "common/wire/json.hpp"

namespace lanekeep::run {

Result<> Recorder::take(const Event& event) {
  if (const auto* output = std::get_if<Output>(&event)) record_.output().add(output->stream, output->bytes);
  const auto* seen = std::get_if<record::Event>(&event);
  return seen != nullptr ? store(*seen) : Result<>();
}

Result<> Recorder::store(const record::Event& event) {
  if (const auto* dropped = std::get_if<record::Dropped>(&event)) {
    attempts_.unrecorded += dropped->count;
    return {};
  }
  if (const auto* exec = std::get_if<record::Exec>(&event)) return store_exec(*exec);
  const auto failing_before = attempts_.tally.changes;
  attempts_.add(event);
  // A follow-up reads these refusals back, so no flood of other events may crowd them out.
  const bool fails_the_lane =
      attempts_.tally.changes != failing_before && failing_before < Attempts::kMostListed;
  if (fails_the_lane || has_own_allowance(event)) return record_.audit(event);

  if (events_ >= kMostEvents) {
    ++attempts_.unrecorded;
    return {};
  }
  event_bytes_ += to_json_text(record::encode(event)).size();
  events_ = event_bytes_ < kMostEventBytes ? events_ + 1 : kMostEvents;
  return record_.audit(event);
}

Result<> Recorder::store_exec(const record::Exec& exec) {
  exec_bytes_ += exec.cwd.size() + exec.program.size();
  for (const auto& word : exec.argv) exec_bytes_ += word.size() + 3;
  if (++execs_ <= kMostExecs && exec_bytes_ <= kMostExecBytes) return record_.audit(exec);
  // At once, in case the run is killed. The count follows at its end.
  return execs_left_out_++ == 0 ? record_.audit(record::TraceIncomplete{}) : Result<>();
}

// A lane cannot make many of these, and a flood of others must not hide them.
bool Recorder::has_own_allowance(const record::Event& event) {
  if (const auto* use = std::get_if<record::KeyUse>(&event))
    return ++key_uses_[use->command.empty() ? 0 : 1] <= kMostEvents;
  if (std::holds_alternative<record::Usage>(event)) return ++usages_ <= kMostEvents;
  return std::holds_alternative<record::Turn>(event) || std::holds_alternative<record::BudgetSpent>(event) ||
         std::holds_alternative<record::Answer>(event) ||
         std::holds_alternative<record::Intervention>(event) ||
         std::holds_alternative<record::BrokerStopped>(event) ||
         std::holds_alternative<record::GitMoved>(event);
}

Result<> Recorder::finish() {
  auto counted = attempts_.unrecorded > 0 ? record_.audit(record::Dropped{attempts_.unrecorded}) : Result<>();
  if (counted && execs_left_out_ > 0) counted = record_.audit(record::TraceIncomplete{execs_left_out_});
  auto ended = record_.output().finish();
  return counted ? ended : counted;
}

}  // namespace lanekeep::run
