// The reader of a run's events that keeps its record: the audit log, the output log, and the tally for the
// verdict. What it stores stays bounded, however much a lane says.
#pragma once

#include "lane/record/record.hpp"
#include "lane/run/attempts.hpp"
#include "lane/run/events.hpp"

namespace lanekeep::run {

class Recorder {
 public:
  // Past either, the lane's events are counted and no longer written.
  static constexpr std::uint64_t kMostEvents = 20'000;
  static constexpr std::uint64_t kMostEventBytes = std::uint64_t{16} << 20;
  // The same for the programs that it starts.
  static constexpr std::uint64_t kMostExecs = 100'000;
  static constexpr std::uint64_t kMostExecBytes = std::uint64_t{64} << 20;

  Recorder(record::Record& record, Attempts& attempts) : record_(record), attempts_(attempts) {}

  Result<> take(const Event& event);
  // Says how many events were left out, and ends the output log.
  Result<> finish();

 private:
  Result<> store(const record::Event& event);
  Result<> store_exec(const record::Exec& exec);
  bool has_own_allowance(const record::Event& event);

  record::Record& record_;
  Attempts& attempts_;
  std::array<std::uint64_t, 2> key_uses_{};  // Brokered, and on demand.
  std::uint64_t usages_ = 0;
  std::uint64_t events_ = 0;
  std::uint64_t event_bytes_ = 0;
  std::uint64_t execs_ = 0;
  std::uint64_t exec_bytes_ = 0;
  std::uint64_t execs_left_out_ = 0;
};

}  // namespace lanekeep::run
