// What the broker tells `lane`, for the audit log (see broker.hpp).
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>
#include <unordered_set>

#include "broker/server/stream.hpp"

namespace lanekeep::broker {

// One JSON object, built field by field.
class Event {
 public:
  explicit Event(std::string_view type);
  // An empty text is left out.
  Event& text(std::string_view name, std::string_view value);
  Event& words(std::string_view name, const Strings& values);
  Event& number(std::string_view name, std::uint64_t value);
  Event& allowed(bool value);

  // Events of one kind share an allowance, so a flood of denials hides no use of a key.
  [[nodiscard]] const std::string& kind() const { return kind_; }
  [[nodiscard]] std::string line() const { return line_ + "}\n"; }

 private:
  std::string kind_;
  std::string line_;
};

// Bounds one kind of event. Repeats spend an allowance that refills slowly; what is new has a reserve of
// its own, so a flood of one destination hides no other.
class FloodGate {
 public:
  static constexpr double kBurstBytes = 1 << 20;
  static constexpr double kBytesPerSecond = 2048;
  static constexpr std::size_t kReserveBytes = std::size_t{256} << 10;

  bool admits(const std::string& line, Clock::time_point now);

 private:
  double allowance_ = kBurstBytes;
  Clock::time_point last_;
  std::size_t reserve_ = kReserveBytes;
  std::unordered_set<std::string> seen_;
};

// Writes events from a thread of its own, so that no connection ever waits for `lane`.
class EventLog {
 public:
  explicit EventLog(int socket);

  // False when the event was left out, and counted.
  bool record(const Event& event);
  // For an event that something else already bounds.
  void record_always(const Event& event);
  // Returns once all is written.
  void close();

 private:
  void write_until_closed(int socket);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, FloodGate> gates_;
  std::string unwritten_;
  std::uint64_t dropped_ = 0;
  bool closed_ = false;
  std::thread writer_;
};

}  // namespace lanekeep::broker
