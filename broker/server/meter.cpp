#include "broker/server/meter.hpp"

namespace lanekeep::broker {

Result<> Meter::admit() {
  const std::lock_guard lock(mutex_);
  if (budget_ == 0 || spent_ < budget_) return {};
  if (!std::exchange(has_refused_, true))
    events_.record_always(Event("budget_spent").number("budget", budget_).number("spent", spent_));
  return fail("this lane has used ", spent_, " tokens, and its budget is ", budget_,
              " (--max-tokens). Do not try again; the work so far is kept");
}

std::uint64_t Meter::begin_turn() {
  // `lane` may be stopped, or busy with a question.
  constexpr auto kLongestCheckpoint = std::chrono::seconds(30);
  std::unique_lock lock(mutex_);
  const auto request = ++last_request_;
  waiting_.insert(request);
  events_.record_always(Event("turn").number("request", request));
  released_.wait_for(lock, kLongestCheckpoint, [&] { return !waiting_.contains(request); });
  waiting_.erase(request);
  return request;
}

void Meter::release(std::uint64_t request) {
  const std::lock_guard lock(mutex_);
  waiting_.erase(request);
  released_.notify_all();
}

void Meter::add(std::uint64_t request, const Usage& usage) {
  const std::lock_guard lock(mutex_);
  spent_ += usage.input + usage.output;
  events_.record(Event("usage")
                     .number("request", request)
                     .number("input_tokens", usage.input)
                     .number("output_tokens", usage.output)
                     .number("cache_read_tokens", usage.cache_read)
                     .number("cache_write_tokens", usage.cache_write)
                     .text("source", usage.is_estimate ? "estimate" : "reply"));
}

}  // namespace lanekeep::broker
