#include "broker/server/events.hpp"

#include <algorithm>

#include "common/sys/file.hpp"
#include "common/sys/quote.hpp"

namespace lanekeep::broker {
namespace {

constexpr std::size_t kMostUnwritten = std::size_t{4} << 20;
// Gathers a busy lane's events into few writes, and so few wakings of `lane`.
constexpr auto kPauseBetweenWrites = std::chrono::milliseconds(10);
constexpr auto kPauseBetweenCounts = std::chrono::seconds(1);

}  // namespace

Event::Event(std::string_view type) : kind_(type), line_("{\"type\":" + json_quote(type)) {}

Event& Event::text(std::string_view name, std::string_view value) {
  if (!value.empty()) line_ += concat(",\"", name, "\":", json_quote(value));
  return *this;
}

Event& Event::words(std::string_view name, const Strings& values) {
  Strings quoted;
  for (const auto& value : values) quoted.push_back(json_quote(value));
  line_ += concat(",\"", name, "\":[", join(quoted, ","), ']');
  return *this;
}

Event& Event::number(std::string_view name, std::uint64_t value) {
  line_ += concat(",\"", name, "\":", value);
  return *this;
}

Event& Event::allowed(bool value) {
  line_ += value ? ",\"allowed\":true" : ",\"allowed\":false";
  kind_ += value ? " allowed" : " denied";
  return *this;
}

bool FloodGate::admits(const std::string& line, Clock::time_point now) {
  if (line.size() <= reserve_ && seen_.insert(line).second) {
    reserve_ -= line.size();
    return true;
  }
  const std::chrono::duration<double> elapsed = now - std::exchange(last_, now);
  allowance_ = std::min(kBurstBytes, allowance_ + elapsed.count() * kBytesPerSecond);
  const auto cost = static_cast<double>(line.size());
  if (cost > allowance_) return false;
  allowance_ -= cost;
  return true;
}

EventLog::EventLog(int socket) : writer_([this, socket] { write_until_closed(socket); }) {}

bool EventLog::record(const Event& event) {
  const auto line = event.line();
  const std::lock_guard lock(mutex_);
  const bool admitted = unwritten_.size() < kMostUnwritten && gates_[event.kind()].admits(line, Clock::now());
  if (admitted ? unwritten_.empty() : dropped_++ == 0) changed_.notify_one();
  if (admitted) unwritten_ += line;
  return admitted;
}

void EventLog::record_always(const Event& event) {
  const std::lock_guard lock(mutex_);
  unwritten_ += event.line();
  changed_.notify_one();
}

void EventLog::close() {
  {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    changed_.notify_one();
  }
  writer_.join();
}

void EventLog::write_until_closed(int socket) {
  std::unique_lock lock(mutex_);
  for (auto next_count = Clock::now();;) {
    changed_.wait(lock, [&] { return closed_ || dropped_ > 0 || !unwritten_.empty(); });
    const bool last = closed_;
    auto lines = std::exchange(unwritten_, {});
    if (dropped_ > 0 && (last || Clock::now() >= next_count)) {
      lines += Event("dropped").number("count", std::exchange(dropped_, 0)).line();
      next_count = after(kPauseBetweenCounts);
    }
    lock.unlock();
    (void)write_all(socket, lines);  // If `lane` has gone, the broker is about to end.
    if (last) return;
    lock.lock();
    changed_.wait_for(lock, kPauseBetweenWrites, [&] { return closed_; });
  }
}

}  // namespace lanekeep::broker
